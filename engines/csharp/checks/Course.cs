// Course PACK RECORDING: runs engines/course.lua, prints its joints and morphs as a trace does, and saves the recording.
// It also checks that a tick allocates nothing, and what a game gets when things go wrong.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Moonrig;

static class Course
{
    const int Ticks = 360;

    sealed class Deck : IGround
    {
        public bool IsBroken;

        public bool HasSpheres => true;

        public bool TryCast(Cast cast, out Hit hit)
        {
            if (IsBroken) throw new InvalidOperationException("no deck");
            float distance = Math.Max(0, (-1 + cast.Radius - cast.Origin.Y) / cast.Direction.Y);
            hit = new Hit { Distance = distance, Normal = new Float3 { Y = 1 }, Surface = "däck" };
            return cast.Direction.Y < 0 && distance <= cast.MaxDistance;
        }
    }

    static void Main(string[] arguments)
    {
        byte[] pack = File.ReadAllBytes(arguments[0]);
        using (var scene = new Scene(pack))
        {
            Trace(scene);
            File.WriteAllText(arguments[1], scene.Recording());
            Refuses(Status.BadFile, "damaged", () => scene.Reload(pack.Take(1000).ToArray()));
            scene.Reload(pack);
            Refuses(Status.UnknownName, "smile", () => scene.Character("hero").Set("smiel", 1));
            Refuses(Status.Invalid, "does not match", () => scene.Character("hero").Bind(new Bone[0]));
        }
        Refuses(Status.NotFound, "absent.moonrig", () => new Scene("absent.moonrig"));
        Expect(BytesAllocatedInTicks(arguments[0]) == 0, "a tick allocated");
    }

    static void Trace(Scene scene)
    {
        Character hero = scene.Character(scene.CharacterNames().Single());
        Joint[] joints = hero.Joints();
        string[] morphs = hero.MorphNames();
        var pose = new Matrix[joints.Length];
        var weights = new float[morphs.Length];
        var events = new List<AnimationEvent>();
        var heard = new HashSet<string>();
        for (int tick = 0; tick < Ticks; tick++)
        {
            if (tick == 0) hero.Steer(0, 1.4);
            if (tick == 30) scene.SetKey("t", true);
            if (tick == 60) hero.Fire("wave");
            if (tick == 150) hero.Set("smile", 0.75);
            if (tick == 200) hero.Steer(2.5, -1);
            if (tick == 260) hero.Jump();
            scene.Step();
            scene.ReadEvents(events);
            heard.UnionWith(events.Select(one => $"{one.Name} {one.Surface ?? one.State}"));
            hero.ReadWorldPose(pose);
            hero.ReadMorphWeights(weights);
            var places = joints.Zip(pose, (joint, matrix) =>
                FormattableString.Invariant($"\"{joint.Name}\":[{matrix.Translation.X:G9},{matrix.Translation.Y:G9},{matrix.Translation.Z:G9}]"));
            var shown = morphs.Zip(weights, (name, weight) => FormattableString.Invariant($"\"{name}\":{weight:G9}"));
            Console.WriteLine("{\"characters\":{\"hero\":{\"joints\":{" + string.Join(",", places) + "},\"morphs\":{" + string.Join(",", shown) + "}}}}");
        }
        Expect(heard.Contains("footstep stone") && heard.Contains("state_enter wave"), "an event is missing");
        Expect(hero.GetNumber("smile") == 0.75 && hero.Body.Position.X > 1, "the hero was not steered");
    }

    /// <summary>Does all that a game does in a tick, on its own ground. The first ticks meet each name once.</summary>
    static long BytesAllocatedInTicks(string path)
    {
        var deck = new Deck();
        using (var scene = new Scene(path, new SceneOptions { Ground = deck }))
        {
            Character hero = scene.Character("hero");
            var pose = new LocalTransform[hero.Joints().Length];
            var weights = new float[hero.MorphNames().Length];
            var events = new List<AnimationEvent>(64);
            var lines = new List<Line>(4);
            int steps = 0, spoken = 0;
            long before = 0;
            for (int tick = 0; tick < 2 * Ticks; tick++)
            {
                if (tick == Ticks) before = GC.GetAllocatedBytesForCurrentThread();
                if (tick % 200 == 0) hero.Fire("wave");
                scene.SetKey("t", tick % 200 == 0);
                hero.Steer(1.4, 0, 90);
                hero.Set("smile", hero.State("arm") == "wave" ? 1 : hero.Body.Scale / 2);
                scene.Step();
                scene.ReadEvents(events);
                scene.ReadLines(lines);
                hero.ReadLocalPose(pose);
                hero.ReadMorphWeights(weights);
                foreach (AnimationEvent one in events) steps += one.Surface == "däck" ? 1 : 0;
                spoken += lines.Count;
            }
            long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            Expect(steps > 10 && spoken > 100 && Math.Abs(hero.Body.Position.Y + 1) < 0.01, "the hero did not walk the deck");
            deck.IsBroken = true;
            try
            {
                scene.Step();
            }
            catch (InvalidOperationException)
            {
                return allocated;
            }
            throw new Exception("the ground's exception was lost");
        }
    }

    static void Refuses(Status status, string words, Action call)
    {
        try
        {
            call();
        }
        catch (MoonrigException error)
        {
            Expect(error.Status == status && error.Message.Contains(words), $"{error.Status}: {error.Message}");
            return;
        }
        throw new Exception($"no failure said '{words}'");
    }

    static void Expect(bool isTrue, string otherwise)
    {
        if (!isTrue) throw new Exception(otherwise);
    }
}
