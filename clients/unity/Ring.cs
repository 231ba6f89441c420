using System;
using System.Threading;

namespace Moodgen
{
    /// <summary>Stereo frames between one writer and the audio thread, which never waits.</summary>
    sealed class Ring
    {
        const int FadeFrames = 256;

        readonly float[] samples;
        long written, played, origin;
        int level = FadeFrames;

        public volatile bool Paused;

        /// <summary>It is twice as long, so that a Restart cannot overwrite what is being read.</summary>
        public Ring(int mostQueuedFrames) { samples = new float[4 * mostQueuedFrames]; }

        /// <summary>Frames played or dropped, in all.</summary>
        public long Spent => Math.Max(Interlocked.Read(ref played), Interlocked.Read(ref origin));

        /// <summary>Frames played since the last Restart.</summary>
        public long Frame => Math.Max(0, Interlocked.Read(ref played) - Interlocked.Read(ref origin));

        /// <summary>Drops what is queued.</summary>
        public void Restart() => Interlocked.Exchange(ref origin, written);

        public void Write(byte[] bytes, int count)
        {
            int at = (int)(2 * written % samples.Length) * sizeof(float);
            int first = Math.Min(count, samples.Length * sizeof(float) - at);
            Buffer.BlockCopy(bytes, 0, samples, at, first);
            Buffer.BlockCopy(bytes, first, samples, 0, count - first);
            Interlocked.Add(ref written, count / (2 * sizeof(float)));
        }

        public int Read(float[] data, int channels)
        {
            Array.Clear(data, 0, data.Length);
            long from = Spent;
            long ready = Math.Min(Interlocked.Read(ref written) - from, data.Length / channels);
            bool paused = Paused;
            int done = 0;
            for (; done < ready && (level > 0 || !paused); done++)
            {
                level = Math.Min(level + (paused ? -1 : 1), FadeFrames);
                float gain = (float)level / FadeFrames;
                long at = 2 * (from + done) % samples.Length;
                float left = gain * samples[at], right = gain * samples[at + 1];
                data[done * channels] = channels == 1 ? (left + right) / 2 : left;
                if (channels > 1) data[done * channels + 1] = right;
            }
            // Having run dry, a pause has nothing left to fade.
            if (paused && done == ready && ready < data.Length / channels) level = 0;
            Interlocked.Exchange(ref played, from + done);
            return done;
        }
    }
}
