"""Works in the Windows download's window under Wine: opens a script, saves it, and drags a slider.

It needs a display of 1280 by 720 pixels, and leaves a picture of it in the folder that it is given.
"""

import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

SCRIPT = """local mr = require "moonrig"
local hero = mr.character("hero", { params = { speed = mr.slider { max = 4 } } })
local points = { { at = 0, clip = "idle" }, { at = 1.4, clip = "walk" }, { at = 4, clip = "run" } }
hero:layer("body", { blend = "speed", points = points })
local told
function mr.update()
  local gait = hero.params.speed > 2.5 and "running" or hero.params.speed > 0.5 and "walking"
  if gait ~= told then
    told = gait
    print("VERSION is " .. (gait or "standing"))
  end
end
"""
#: The slider's left end, middle and right end, and its height, in pixels.
SLIDER_XS = (133, 168, 230)
SLIDER_Y = 195
#: The most seconds to wait for a line.
PATIENCE = 120


class Output:
    """The lines that a program prints, read as they come."""

    def __init__(self, stream: IO[str]) -> None:
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self.read, args=(stream,), daemon=True).start()

    def read(self, stream: IO[str]) -> None:
        """Passes the stream's lines on until it ends."""
        for line in stream:
            print(line, end="", flush=True)
            self.lines.put(line)

    def await_line(self, words: str) -> None:
        """Skips to the first line that has the words."""
        try:
            while words not in self.lines.get(timeout=PATIENCE):
                pass
        except queue.Empty:
            sys.exit(f"the window never printed '{words}'")


def xdotool(commands: str) -> None:
    """Moves and clicks the mouse."""
    subprocess.run(["xdotool", *commands.split()], check=True)


def main() -> None:
    """Checks the archive that the first argument names, within the folder that the second does."""
    archive, work = map(Path, sys.argv[1:])
    folder = work / "Mes jeux d'été"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.unpack_archive(archive, folder)
    script = folder / "héros ü.lua"
    script.write_text(SCRIPT.replace("VERSION", "first"))
    command = ["wine", str(folder / archive.stem / "moonrig.exe"), "run", script.name]
    pipes = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(command, cwd=folder, stdout=pipes[0], stderr=pipes[1], text=True) as run:
        try:
            assert run.stdout
            output = Output(run.stdout)
            output.await_line("first is standing")
            script.write_text(SCRIPT.replace("VERSION", "second"))
            output.await_line("second is standing")
            left, middle, right = SLIDER_XS
            xdotool(f"mousemove {left} {SLIDER_Y} sleep 1 mousedown 1 sleep 1")
            xdotool(f"mousemove {middle} {SLIDER_Y}")
            output.await_line("second is walking")
            xdotool(f"mousemove {right} {SLIDER_Y}")
            output.await_line("second is running")
            xdotool("mouseup 1 sleep 2")
        finally:
            screen = ["-f", "x11grab", "-i", "", "-frames:v", "1", str(work / "windows.png")]
            subprocess.run(["ffmpeg", "-loglevel", "error", "-y", *screen], check=False)
            run.kill()


if __name__ == "__main__":
    main()
