// One character of a scene, and an engine's skeleton that it drives.

using System;

namespace Moonrig
{
    /// <summary>A character. It stands for the name, so it survives a reload.</summary>
    public sealed class Character
    {
        readonly Scene scene;
        readonly uint handle;

        internal Character(Scene scene, uint handle)
        {
            this.scene = scene;
            this.handle = handle;
        }

        public Body Body
        {
            get
            {
                scene.Check(Native.moonrig_body(scene.Pointer, handle, out Body body));
                return body;
            }
        }

        /// <summary>Steers its controller in metres a second, until the next call. It faces the way that it goes.</summary>
        public void Steer(double x, double z) => scene.Check(Native.moonrig_steer(scene.Pointer, handle, x, z));

        /// <summary>Steers it while it faces a yaw, in degrees from +Z toward +X.</summary>
        public void Steer(double x, double z, double yaw) => scene.Check(Native.moonrig_strafe(scene.Pointer, handle, x, z, yaw));

        /// <summary>Jumps by a height in metres, or by the controller's own if that is 0.</summary>
        public void Jump(double height = 0) => scene.Check(Native.moonrig_jump(scene.Pointer, handle, height));

        /// <summary>Puts it where the game has it.</summary>
        public void Place(double x, double y, double z, double yaw) =>
            scene.Check(Native.moonrig_place(scene.Pointer, handle, x, y, z, yaw));

        /// <summary>Sets the metres a second by which a character with no controller moves.</summary>
        public void SetVelocity(double x, double y, double z) =>
            scene.Check(Native.moonrig_set_velocity(scene.Pointer, handle, x, y, z));

        public void Set(string name, double value) =>
            scene.Check(Native.moonrig_set_number(scene.Pointer, handle, scene.Strings.Pass(name), value));

        public void Set(string name, bool value) =>
            scene.Check(Native.moonrig_set_bool(scene.Pointer, handle, scene.Strings.Pass(name), value ? (byte)1 : (byte)0));

        public void Set(string name, string value) =>
            scene.Check(Native.moonrig_set_text(scene.Pointer, handle, scene.Strings.Pass(name), scene.Strings.Pass(value, 1)));

        public void Set(string name, double x, double y, double z) =>
            scene.Check(Native.moonrig_set_vector(scene.Pointer, handle, scene.Strings.Pass(name), x, y, z));

        public void Fire(string trigger) => scene.Check(Native.moonrig_fire(scene.Pointer, handle, scene.Strings.Pass(trigger)));

        public double GetNumber(string name) => Get(name, 0, "number").Numbers.X;

        public bool GetBool(string name) => Get(name, 1, "boolean").Numbers.X != 0;

        public string GetText(string name) => scene.Strings.Name(Get(name, 2, "string").Text);

        public Double3 GetVector(string name) => Get(name, 3, "vector").Numbers;

        /// <summary>A layer's active state, as in "move/run".</summary>
        public string State(string layer)
        {
            scene.Check(Native.moonrig_state(scene.Pointer, handle, scene.Strings.Pass(layer), out IntPtr name));
            return scene.Strings.Name(name);
        }

        /// <summary>The model's joints, parents first.</summary>
        public Joint[] Joints()
        {
            var joints = scene.ReadAll((Native.Joint[] items, UIntPtr room, out UIntPtr count) =>
                Native.moonrig_joints(scene.Pointer, handle, items, room, out count));
            return Array.ConvertAll(joints, joint => new Joint { Name = scene.Strings.Name(joint.Name), Parent = joint.Parent });
        }

        public string[] MorphNames()
        {
            var names = scene.ReadAll((IntPtr[] items, UIntPtr room, out UIntPtr count) =>
                Native.moonrig_morph_names(scene.Pointer, handle, items, room, out count));
            return Array.ConvertAll(names, scene.Strings.Name);
        }

        /// <summary>Writes as many joints as fit, each relative to its parent. Returns how many there are.</summary>
        public int ReadLocalPose(LocalTransform[] pose)
        {
            scene.Check(Native.moonrig_local_pose(scene.Pointer, handle, pose, (UIntPtr)pose.Length, out UIntPtr count));
            return (int)count;
        }

        /// <summary>Writes as many joints as fit, each in the world. Returns how many there are.</summary>
        public int ReadWorldPose(Matrix[] pose)
        {
            scene.Check(Native.moonrig_world_pose(scene.Pointer, handle, pose, (UIntPtr)pose.Length, out UIntPtr count));
            return (int)count;
        }

        /// <summary>Writes as many morphs' weights as fit, where 1 is all of one. Returns how many there are.</summary>
        public int ReadMorphWeights(float[] weights)
        {
            scene.Check(Native.moonrig_morph_weights(scene.Pointer, handle, weights, (UIntPtr)weights.Length, out UIntPtr count));
            return (int)count;
        }

        /// <summary>Finds the index among the weights, or -1, of each morph that the engine has on one mesh.</summary>
        public int[] FindMorphs(string mesh, string[] names)
        {
            var indices = new int[names.Length];
            IntPtr[] copies = Array.ConvertAll(names, scene.Strings.Keep);
            scene.Check(Native.moonrig_find_morphs(scene.Pointer, handle, scene.Strings.Pass(mesh), copies, indices, (UIntPtr)names.Length));
            return indices;
        }

        /// <summary>Fits the engine's own skeleton. If it does not match the model, the exception says how.</summary>
        public Binding Bind(Bone[] bones)
        {
            var native = Array.ConvertAll(bones, bone =>
                new Native.Bone { Name = scene.Strings.Keep(bone.Name), Parent = bone.Parent, Rest = bone.Rest });
            scene.Check(Native.moonrig_bind(scene.Pointer, handle, native, (UIntPtr)native.Length, out uint binding));
            return new Binding(scene, binding);
        }

        Native.Value Get(string name, int kind, string noun)
        {
            scene.Check(Native.moonrig_get(scene.Pointer, handle, scene.Strings.Pass(name), out Native.Value value));
            if (value.Kind != kind) throw new MoonrigException(Status.Invalid, $"parameter '{name}' is not a {noun}");
            return value;
        }
    }

    /// <summary>An engine's skeleton that a character drives. Its poses are in the order of the bones that it was given.</summary>
    public sealed class Binding : IDisposable
    {
        const uint Freed = uint.MaxValue;
        readonly Scene scene;
        uint handle;

        internal Binding(Scene scene, uint handle)
        {
            this.scene = scene;
            this.handle = handle;
        }

        /// <summary>Writes each bone relative to its parent. A top one is relative to the character's body.</summary>
        public void ReadLocalPose(LocalTransform[] pose) =>
            scene.Check(Native.moonrig_bound_local_pose(scene.Pointer, handle, pose, (UIntPtr)pose.Length, out UIntPtr count));

        /// <summary>Writes each bone in the world.</summary>
        public void ReadWorldPose(Matrix[] pose) =>
            scene.Check(Native.moonrig_bound_world_pose(scene.Pointer, handle, pose, (UIntPtr)pose.Length, out UIntPtr count));

        public void Dispose()
        {
            if (handle != Freed && scene.Pointer != IntPtr.Zero) scene.Check(Native.moonrig_unbind(scene.Pointer, handle));
            handle = Freed;
        }
    }
}
