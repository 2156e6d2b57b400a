// Converts strings to and from UTF-8, and allocates only the first time that it meets one.

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Moonrig
{
    internal sealed class Strings : IDisposable
    {
        readonly Dictionary<long, string> names = new Dictionary<long, string>();
        readonly Dictionary<string, IntPtr> copies = new Dictionary<string, IntPtr>();
        readonly byte[][] buffers = { new byte[256], new byte[256] };

        /// <summary>Encodes text into one of two buffers, which the next call with that slot overwrites.</summary>
        public byte[] Pass(string text, int slot = 0)
        {
            if (text == null) return null;
            int room = Encoding.UTF8.GetMaxByteCount(text.Length) + 1;
            if (buffers[slot].Length < room) buffers[slot] = new byte[2 * room];
            buffers[slot][Encoding.UTF8.GetBytes(text, 0, text.Length, buffers[slot], 0)] = 0;
            return buffers[slot];
        }

        /// <summary>Copies text to memory that lasts until this is disposed of.</summary>
        public IntPtr Keep(string text)
        {
            if (text == null) return IntPtr.Zero;
            if (copies.TryGetValue(text, out IntPtr copy)) return copy;
            byte[] bytes = Encoding.UTF8.GetBytes(text + "\0");
            copy = Marshal.AllocHGlobal(bytes.Length);
            Marshal.Copy(bytes, 0, copy, bytes.Length);
            return copies[text] = copy;
        }

        /// <summary>Reads one of a scene's names, each of which keeps its address.</summary>
        public string Name(IntPtr text)
        {
            return names.TryGetValue(text.ToInt64(), out string name) ? name : names[text.ToInt64()] = Read(text);
        }

        public static string Read(IntPtr text)
        {
            return text == IntPtr.Zero ? null : Marshal.PtrToStringUTF8(text);
        }

        public void Dispose()
        {
            foreach (IntPtr copy in copies.Values) Marshal.FreeHGlobal(copy);
            copies.Clear();
        }
    }
}
