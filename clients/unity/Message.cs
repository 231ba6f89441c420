using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Moodgen
{
    /// <summary>One message of the protocol: new Message("end") { ["bars"] = 2 }.</summary>
    public sealed class Message : Dictionary<string, object>
    {
        static readonly Regex Token = new Regex(@"""(?>[^""\\]+|\\.)*""|[\[\]{}]|[^\s\[\]{}:,]+");

        public Message(string type) { this["type"] = type; }

        Message() { }

        public string Type => Text("type");

        public string Text(string field) => (string)this[field];

        public double Number(string field) => Convert.ToDouble(this[field]);

        /// <summary>Exact, where Number would round a seed.</summary>
        public long Integer(string field) => Convert.ToInt64(this[field]);

        /// <summary>The message as JSON.</summary>
        public override string ToString() => Write(this);

        /// <summary>Reads the server's JSON. Objects become Messages, and arrays Lists.</summary>
        public static Message Parse(string json) =>
            (Message)Read(new Queue<string>(Token.Matches(json).Cast<Match>().Select(m => m.Value)));

        static object Read(Queue<string> tokens)
        {
            string token = tokens.Dequeue();
            switch (token[0])
            {
                case '{':
                    var fields = new Message();
                    while (tokens.Peek() != "}") fields.Add((string)Read(tokens), Read(tokens));
                    tokens.Dequeue();
                    return fields;
                case '[':
                    var items = new List<object>();
                    while (tokens.Peek() != "]") items.Add(Read(tokens));
                    tokens.Dequeue();
                    return items;
                case '"': return Regex.Unescape(token.Substring(1, token.Length - 2));
                case 'n': return null;
                case 't': return true;
                case 'f': return false;
            }
            var invariant = CultureInfo.InvariantCulture;
            if (long.TryParse(token, NumberStyles.Integer, invariant, out long whole)) return whole;
            return double.Parse(token, invariant);
        }

        static string Write(object value)
        {
            if (value == null) return "null";
            if (value is bool flag) return flag ? "true" : "false";
            if (value is string text) return '"' + Regex.Replace(text, @"[\x00-\x1f""\\]", Escape) + '"';
            if (value is IDictionary fields)
                return "{" + Join(fields.Keys, key => Write(key) + ":" + Write(fields[key])) + "}";
            if (value is IEnumerable items) return "[" + Join(items, Write) + "]";
            // In a German locale, 0.5 would be written 0,5.
            return Convert.ToString(value, CultureInfo.InvariantCulture);
        }

        static string Join(IEnumerable items, Func<object, string> write) =>
            string.Join(",", items.Cast<object>().Select(write));

        static string Escape(Match character) => "\\u" + ((int)character.Value[0]).ToString("x4");
    }
}
