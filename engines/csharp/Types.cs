// The plain values that a game passes and reads. Space is right-handed with +Y up, in metres.

using System;

namespace Moonrig
{
    /// <summary>The sort of a failure.</summary>
    public enum Status { Ok, Invalid, UnknownName, NotFound, BadFile, Script, Limit, WrongThread, Internal }

    /// <summary>A call that failed. Its message names the file and line, where there is one.</summary>
    public sealed class MoonrigException : Exception
    {
        public readonly Status Status;

        internal MoonrigException(Status status, string message) : base(message) { Status = status; }
    }

    public struct Float3 { public float X, Y, Z; }

    public struct Float4 { public float X, Y, Z, W; }

    public struct Double3 { public double X, Y, Z; }

    /// <summary>A 4 by 4 matrix, as its columns.</summary>
    public struct Matrix { public Float4 X, Y, Z, Translation; }

    /// <summary>A joint or a bone relative to its parent. It scales, then rotates by a quaternion, then translates.</summary>
    public struct LocalTransform
    {
        public Float3 Translation;
        public Float4 Rotation;
        public Float3 Scale;
    }

    /// <summary>Where a character is. Its yaw is in degrees from +Z toward +X.</summary>
    public struct Body
    {
        public Double3 Position, Velocity;
        public double Yaw, Scale;
        internal byte airborne;

        public bool IsAirborne => airborne != 0;
    }

    /// <summary>The script's camera. Its vertical field of view is in degrees, and is 0 if there is none.</summary>
    public struct CameraView
    {
        public Float3 Position, Target;
        public float Fov;
    }

    /// <summary>A joint of a character's model. A top one's parent is -1.</summary>
    public struct Joint
    {
        public string Name;
        public int Parent;
    }

    /// <summary>A bone of the engine's own skeleton, at rest relative to its parent. A top one's parent is -1.</summary>
    public struct Bone
    {
        public string Name;
        public int Parent;
        public Matrix Rest;
    }

    /// <summary>Something that happened in a tick. A field that does not apply is null or 0.</summary>
    public struct AnimationEvent
    {
        public string Character, Name, Layer, Edge, Reason, State, Clip, Foot, Surface, Part, Trigger;
        public double Time;
        public ulong Playback;
        public float Weight, Speed;
        public Float3 Position;
    }

    /// <summary>A sound that is playing. Start it when its id appears, and stop it when that goes.</summary>
    public struct Line
    {
        public ulong Id;
        /// <summary>Seconds.</summary>
        public double Position, Duration;
        /// <summary>Each may be null.</summary>
        public string Speaker, Path, Text;
        public float Volume;
    }

    /// <summary>A ray into the game's world, or a sphere if the radius is more than 0.</summary>
    public struct Cast
    {
        public Float3 Origin, Direction;
        public float Radius, MaxDistance;
    }

    /// <summary>The first surface that a cast meets. Footsteps report its name, which may be null.</summary>
    public struct Hit
    {
        public float Distance;
        public Float3 Normal;
        public string Surface;
    }

    /// <summary>The game's world, in place of the level floor. It is asked only on the scene's own thread.</summary>
    public interface IGround
    {
        /// <summary>Whether it takes spheres. If not, each becomes about 20 rays.</summary>
        bool HasSpheres { get; }

        /// <summary>Returns false for a miss. It must not call its own scene.</summary>
        bool TryCast(Cast cast, out Hit hit);
    }

    /// <summary>How a scene runs. What is null has the library's default.</summary>
    public sealed class SceneOptions
    {
        /// <summary>Ticks a second; 60 by default.</summary>
        public double? Rate;
        /// <summary>The seed of math.random.</summary>
        public ulong Seed;
        /// <summary>Past this many inputs the recording is dropped; 250,000 by default.</summary>
        public uint? MaxRecordedInputs;
        public IGround Ground;
    }
}
