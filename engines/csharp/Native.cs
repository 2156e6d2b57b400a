// The functions and structs of moonrig.h. Every struct is blittable, so a call copies and allocates nothing.

using System;
using System.Runtime.InteropServices;

namespace Moonrig
{
    internal static class Native
    {
        const string Library = "moonrig_c";
        const CallingConvention C = CallingConvention.Cdecl;

        [UnmanagedFunctionPointer(C)]
        internal delegate byte CastFunction(IntPtr user, ref Cast cast, ref Hit hit);

        internal struct Hit
        {
            public float Distance;
            public Float3 Normal;
            public IntPtr Surface;
        }

        internal struct Options
        {
            public double Rate;
            public ulong Seed;
            public UIntPtr MaxRecordedInputs;
            public IntPtr Cast, User;
            public byte HasSpheres, IsThreadSafe;
        }

        internal struct File
        {
            public IntPtr Path, Bytes;
            public UIntPtr Length;
        }

        internal struct Clock
        {
            public double Time, Dt;
        }

        internal struct Value
        {
            public Double3 Numbers;
            public IntPtr Text;
            public int Kind;
        }

        internal struct Joint
        {
            public IntPtr Name;
            public int Parent;
        }

        internal struct Bone
        {
            public IntPtr Name;
            public int Parent;
            public Matrix Rest;
        }

        internal struct Event
        {
            public double Time;
            public ulong Playback;
            public IntPtr Character, Name, Layer, Edge, Reason, State, Clip, Foot, Surface, Part, Trigger;
            public float Weight, Speed;
            public Float3 Position;
        }

        internal struct Line
        {
            public ulong Id;
            public double Position, Duration;
            public IntPtr Speaker, Path, Text;
            public float Volume;
        }

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr moonrig_last_error();
        [DllImport(Library, CallingConvention = C)]
        internal static extern Options moonrig_default_options();
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_open(byte[] path, ref Options options, out IntPtr scene);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_open_bytes(
            byte[] path, ref File file, UIntPtr count, ref Options options, out IntPtr scene);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_put_file(IntPtr scene, ref File file);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_close(IntPtr scene);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_step(IntPtr scene);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_has_changed(IntPtr scene, out byte hasChanged);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_reload(IntPtr scene);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_clock(IntPtr scene, out Clock clock);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_fingerprint(IntPtr scene, out ulong hash);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_next_message(IntPtr scene, out IntPtr message);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_recording(IntPtr scene, out IntPtr text);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_character_names(
            IntPtr scene, [Out] IntPtr[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_find_character(IntPtr scene, byte[] name, out uint character);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_key(IntPtr scene, byte[] key, byte isDown);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_axis(IntPtr scene, byte[] axis, double value);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_steer(IntPtr scene, uint character, double x, double z);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_strafe(IntPtr scene, uint character, double x, double z, double yaw);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_jump(IntPtr scene, uint character, double height);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_place(
            IntPtr scene, uint character, double x, double y, double z, double yaw);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_velocity(IntPtr scene, uint character, double x, double y, double z);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_body(IntPtr scene, uint character, out Body body);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_state(IntPtr scene, uint character, byte[] layer, out IntPtr name);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_number(IntPtr scene, uint character, byte[] name, double value);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_bool(IntPtr scene, uint character, byte[] name, byte value);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_text(IntPtr scene, uint character, byte[] name, byte[] value);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_set_vector(
            IntPtr scene, uint character, byte[] name, double x, double y, double z);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_fire(IntPtr scene, uint character, byte[] trigger);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_get(IntPtr scene, uint character, byte[] name, out Value value);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_joints(
            IntPtr scene, uint character, [Out] Joint[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_local_pose(
            IntPtr scene, uint character, [Out] LocalTransform[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_world_pose(
            IntPtr scene, uint character, [Out] Matrix[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_morph_names(
            IntPtr scene, uint character, [Out] IntPtr[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_morph_weights(
            IntPtr scene, uint character, [Out] float[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_find_morphs(
            IntPtr scene, uint character, byte[] mesh, IntPtr[] names, [Out] int[] indices, UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_bind(
            IntPtr scene, uint character, Bone[] bones, UIntPtr count, out uint binding);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_unbind(IntPtr scene, uint binding);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_bound_local_pose(
            IntPtr scene, uint binding, [Out] LocalTransform[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_bound_world_pose(
            IntPtr scene, uint binding, [Out] Matrix[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_events(
            IntPtr scene, [Out] Event[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_lines(
            IntPtr scene, [Out] Line[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_line_file(
            IntPtr scene, ulong line, [Out] byte[] items, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status moonrig_camera(IntPtr scene, out CameraView camera);
    }
}
