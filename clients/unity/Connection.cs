using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;

namespace Moodgen
{
    /// <summary>One server and one socket, kept topped up by threads of their own.</summary>
    sealed class Connection : IDisposable
    {
        const int LeastPullFrames = 512, NapMs = 5;

        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly BlockingCollection<string> outbox = new BlockingCollection<string>();
        readonly Queue<Message> answers = new Queue<Message>(), events = new Queue<Message>();
        readonly int queueFrames;
        readonly Ring ring;
        volatile bool started;
        volatile string complaint;

        public Connection(string server, string arguments, int queueFrames, Ring ring)
        {
            this.queueFrames = queueFrames;
            this.ring = ring;
            socket.Options.Proxy = null;
            InBackground(() =>
            {
                string url = server.StartsWith("ws://") ? server : Launch(server, arguments);
                socket.ConnectAsync(new Uri(url), closing.Token).Wait();
                InBackground(Receive);
                Transmit();
            });
        }

        public bool Closed => closing.IsCancellationRequested;

        public void Send(Message message) { if (!Closed) outbox.Add(message.ToString()); }

        /// <summary>An answer, or an event that has been played, or else null.</summary>
        public Message Next()
        {
            lock (answers)
            {
                if (answers.Count > 0)
                {
                    // Pulling waits for this, so commands given with Start apply from its first frame.
                    started |= answers.Peek().Type == "started";
                    return answers.Dequeue();
                }
                bool due = events.Count > 0 && events.Peek().Integer("frame") < ring.Frame;
                return due ? events.Dequeue() : null;
            }
        }

        public void Dispose()
        {
            closing.Cancel();
            socket.Abort();
        }

        void InBackground(Action work)
        {
            new Thread(() =>
            {
                try { work(); }
                catch (Exception error)
                {
                    lock (answers)
                    {
                        if (Closed) return;
                        answers.Enqueue(new Message("lost") { ["message"] = error.GetBaseException().Message });
                        Dispose();
                    }
                }
            }) { IsBackground = true, Name = "moodgen" }.Start();
        }

        /// <summary>The server exits when its input closes, as it does even if the game crashes.</summary>
        string Launch(string program, string arguments)
        {
            var process = Process.Start(new ProcessStartInfo(program, "serve --exit-on-eof " + arguments)
            {
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
            });
            closing.Token.Register(process.StandardInput.Close);
            process.ErrorDataReceived += (_, line) => complaint = line.Data ?? complaint;
            process.BeginErrorReadLine();
            string ready = process.StandardOutput.ReadLine();
            if (ready != null) return Message.Parse(ready).Text("url");
            process.WaitForExit();
            throw new IOException("the server did not start: " + complaint);
        }

        void Transmit()
        {
            for (long pulled = 0; ;)
            {
                bool pulling = started;
                if (!outbox.TryTake(out string text, NapMs, closing.Token))
                {
                    long wanted = ring.Spent + queueFrames - pulled;
                    if (!pulling || wanted < LeastPullFrames) continue;
                    pulled += wanted;
                    text = new Message("pull") { ["frames"] = wanted }.ToString();
                }
                var bytes = new ArraySegment<byte>(Encoding.UTF8.GetBytes(text));
                socket.SendAsync(bytes, WebSocketMessageType.Text, true, closing.Token).Wait();
            }
        }

        void Receive()
        {
            var part = new ArraySegment<byte>(new byte[1 << 14]);
            var whole = new MemoryStream();
            while (true)
            {
                var result = socket.ReceiveAsync(part, closing.Token).Result;
                if (result.MessageType == WebSocketMessageType.Close)
                    throw new IOException("the server closed the connection");
                whole.Write(part.Array, 0, result.Count);
                if (!result.EndOfMessage) continue;
                if (result.MessageType == WebSocketMessageType.Binary)
                    ring.Write(whole.GetBuffer(), (int)whole.Length);
                else
                    Take(Message.Parse(Encoding.UTF8.GetString(whole.GetBuffer(), 0, (int)whole.Length)));
                whole.SetLength(0);
            }
        }

        void Take(Message message)
        {
            lock (answers)
            {
                if (message.Type == "started")
                {
                    ring.Restart();
                    events.Clear();
                }
                bool timed = message.ContainsKey("frame") && message.Type != "analysis";
                (timed ? events : answers).Enqueue(message);
            }
        }
    }
}
