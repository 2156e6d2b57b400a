// A running pack or script.

using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Moonrig
{
    /// <summary>A running script. Use it and dispose of it on the thread that opened it.</summary>
    public sealed class Scene : IDisposable
    {
        const string PackPath = "pack.moonrig";
        static readonly Native.CastFunction CastFunction = OnCast;

        internal IntPtr Pointer;
        internal readonly Strings Strings = new Strings();
        readonly IGround ground;
        GCHandle self;
        /// <summary>What the ground threw during the current call. It must not unwind through the library.</summary>
        Exception groundFault;
        Native.Event[] events = new Native.Event[64];
        Native.Line[] lines = new Native.Line[16];

        /// <summary>Opens a pack (.moonrig) or a script (.lua) on the disk.</summary>
        public Scene(string path, SceneOptions options = null) : this(path, null, options) { }

        /// <summary>Opens a pack from its bytes.</summary>
        public Scene(byte[] pack, SceneOptions options = null) : this(PackPath, pack ?? new byte[0], options) { }

        Scene(string path, byte[] pack, SceneOptions options)
        {
            Native.Options native = Native.moonrig_default_options();
            native.Rate = options?.Rate ?? native.Rate;
            native.Seed = options?.Seed ?? native.Seed;
            if (options?.MaxRecordedInputs != null) native.MaxRecordedInputs = (UIntPtr)options.MaxRecordedInputs.Value;
            ground = options?.Ground;
            if (ground != null)
            {
                self = GCHandle.Alloc(this);
                native.Cast = Marshal.GetFunctionPointerForDelegate(CastFunction);
                native.User = GCHandle.ToIntPtr(self);
                native.HasSpheres = ground.HasSpheres ? (byte)1 : (byte)0;
            }
            try
            {
                Check(pack == null
                    ? Native.moonrig_open(Strings.Pass(path), ref native, out Pointer)
                    : WithFile(pack, file => Native.moonrig_open_bytes(Strings.Pass(path), ref file, (UIntPtr)1, ref native, out Pointer)));
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        /// <summary>Seconds since the start.</summary>
        public double Time => ReadClock().Time;

        /// <summary>Seconds in one tick.</summary>
        public double Dt => ReadClock().Dt;

        /// <summary>Takes one tick. A script's error is thrown once, and the tick has still been taken.</summary>
        public void Step() => Check(Native.moonrig_step(Pointer));

        /// <summary>Whether a file has been saved since it was loaded. It reads them, so ask a few times a second.</summary>
        public bool HasChanged()
        {
            Check(Native.moonrig_has_changed(Pointer, out byte hasChanged));
            return hasChanged != 0;
        }

        /// <summary>Takes one tick with the files as they are now. If it throws, the last good version goes on.</summary>
        public void Reload() => Check(Native.moonrig_reload(Pointer));

        /// <summary>Reloads a scene that was opened from bytes, with a new export.</summary>
        public void Reload(byte[] pack)
        {
            Check(WithFile(pack, file => Native.moonrig_put_file(Pointer, ref file)));
            Reload();
        }

        public Character Character(string name)
        {
            Check(Native.moonrig_find_character(Pointer, Strings.Pass(name), out uint handle));
            return new Character(this, handle);
        }

        public string[] CharacterNames()
        {
            var names = ReadAll((IntPtr[] items, UIntPtr room, out UIntPtr count) =>
                Native.moonrig_character_names(Pointer, items, room, out count));
            return Array.ConvertAll(names, Strings.Name);
        }

        /// <summary>Holds or releases a key of mr.input, such as "w" or "pad_south".</summary>
        public void SetKey(string key, bool isDown) =>
            Check(Native.moonrig_set_key(Pointer, Strings.Pass(key), isDown ? (byte)1 : (byte)0));

        /// <summary>Moves an axis of mr.input, such as "left_x".</summary>
        public void SetAxis(string axis, double value) => Check(Native.moonrig_set_axis(Pointer, Strings.Pass(axis), value));

        /// <summary>Replaces what a list holds with the events of the last tick.</summary>
        public void ReadEvents(List<AnimationEvent> list)
        {
            UIntPtr count;
            do Check(Native.moonrig_events(Pointer, events, (UIntPtr)events.Length, out count));
            while (Grow(ref events, count));
            list.Clear();
            for (int index = 0; index < (int)count; index++)
            {
                Native.Event read = events[index];
                list.Add(new AnimationEvent
                {
                    Character = Strings.Name(read.Character), Name = Strings.Name(read.Name), Layer = Strings.Name(read.Layer),
                    Edge = Strings.Name(read.Edge), Reason = Strings.Name(read.Reason), State = Strings.Name(read.State),
                    Clip = Strings.Name(read.Clip), Foot = Strings.Name(read.Foot), Surface = Strings.Name(read.Surface),
                    Part = Strings.Name(read.Part), Trigger = Strings.Name(read.Trigger), Time = read.Time,
                    Playback = read.Playback, Weight = read.Weight, Speed = read.Speed, Position = read.Position,
                });
            }
        }

        /// <summary>Replaces what a list holds with the sounds that are playing.</summary>
        public void ReadLines(List<Line> list)
        {
            UIntPtr count;
            do Check(Native.moonrig_lines(Pointer, lines, (UIntPtr)lines.Length, out count));
            while (Grow(ref lines, count));
            list.Clear();
            for (int index = 0; index < (int)count; index++)
            {
                Native.Line read = lines[index];
                list.Add(new Line
                {
                    Id = read.Id, Position = read.Position, Duration = read.Duration, Volume = read.Volume,
                    Speaker = Strings.Name(read.Speaker), Path = Strings.Name(read.Path), Text = Strings.Name(read.Text),
                });
            }
        }

        /// <summary>A playing line's recording, as its file was saved.</summary>
        public byte[] LineFile(ulong line) =>
            ReadAll((byte[] items, UIntPtr room, out UIntPtr count) => Native.moonrig_line_file(Pointer, line, items, room, out count));

        public CameraView Camera()
        {
            Check(Native.moonrig_camera(Pointer, out CameraView camera));
            return camera;
        }

        /// <summary>Takes the oldest thing that the script has printed or been warned of, or returns null.</summary>
        public string NextMessage()
        {
            Check(Native.moonrig_next_message(Pointer, out IntPtr message));
            return Strings.Read(message);
        }

        /// <summary>All that the game has done so far, as a .rec file for `moonrig run SCRIPT --input FILE`.</summary>
        public string Recording()
        {
            Check(Native.moonrig_recording(Pointer, out IntPtr text));
            return Strings.Read(text);
        }

        /// <summary>A hash of every character's position, parameters and pose.</summary>
        public ulong Fingerprint()
        {
            Check(Native.moonrig_fingerprint(Pointer, out ulong hash));
            return hash;
        }

        public void Dispose()
        {
            Check(Native.moonrig_close(Pointer));
            Pointer = IntPtr.Zero;
            Strings.Dispose();
            if (self.IsAllocated) self.Free();
        }

        internal void Check(Status status)
        {
            Exception fault = groundFault;
            groundFault = null;
            if (status != Status.Ok) throw new MoonrigException(status, Strings.Read(Native.moonrig_last_error()));
            if (fault != null) ExceptionDispatchInfo.Capture(fault).Throw();
        }

        internal delegate Status Lister<T>(T[] items, UIntPtr capacity, out UIntPtr count);

        internal T[] ReadAll<T>(Lister<T> list)
        {
            Check(list(null, UIntPtr.Zero, out UIntPtr count));
            var items = new T[(int)count];
            Check(list(items, count, out count));
            return items;
        }

        /// <summary>Replaces an array that was too short for a list, and says whether it did.</summary>
        static bool Grow<T>(ref T[] items, UIntPtr count)
        {
            if ((int)count <= items.Length) return false;
            items = new T[2 * (int)count];
            return true;
        }

        Native.Clock ReadClock()
        {
            Check(Native.moonrig_clock(Pointer, out Native.Clock clock));
            return clock;
        }

        Status WithFile(byte[] pack, Func<Native.File, Status> use)
        {
            GCHandle pinned = GCHandle.Alloc(pack, GCHandleType.Pinned);
            try
            {
                IntPtr bytes = pinned.AddrOfPinnedObject();
                return use(new Native.File { Path = Strings.Keep(PackPath), Bytes = bytes, Length = (UIntPtr)pack.Length });
            }
            finally
            {
                pinned.Free();
            }
        }

        [MonoPInvokeCallback(typeof(Native.CastFunction))]
        static byte OnCast(IntPtr user, ref Cast cast, ref Native.Hit place)
        {
            var scene = (Scene)GCHandle.FromIntPtr(user).Target;
            try
            {
                if (!scene.ground.TryCast(cast, out Hit hit)) return 0;
                place = new Native.Hit { Distance = hit.Distance, Normal = hit.Normal, Surface = scene.Strings.Keep(hit.Surface) };
                return 1;
            }
            catch (Exception fault)
            {
                scene.groundFault = scene.groundFault ?? fault;
                return 0;
            }
        }

        /// <summary>Ahead-of-time compilers know this attribute by its name, and make its method callable from C.</summary>
        [AttributeUsage(AttributeTargets.Method)]
        sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) { }
        }
    }
}
