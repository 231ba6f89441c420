"""200 stimuli: 25 moods, major and minor, and four seeds, matched in loudness and blinded."""

import argparse

import moodgen

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    made = moodgen.sweep(
        "stimuli",
        grid=5,
        vary={"mode": ["major", "minor"]},
        seeds=4,
        seconds=parser.parse_args().seconds,
        formats="wav",
        lufs=-28,
        blind=True,
    )
    assert moodgen.verify("stimuli")
    print(made.n_clips, "clips are listed in", made.manifest)
    print(moodgen.report("stimuli"))
