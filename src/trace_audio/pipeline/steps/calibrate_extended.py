"""Fit the extended cues on the reference, its copies and any calibration sets."""

import numpy as np

from trace_audio import metrics
from trace_audio.methods.detector import Detector
from trace_audio.methods.extended import fit, layers
from trace_audio.methods.extended.method import Extended, threshold_for
from trace_audio.methods.verdict import FALSE_ALARM_RATE
from trace_audio.pipeline.examples import shard_examples
from trace_audio.pipeline.steps.calibration import encoder_use, summary
from trace_audio.results import Results


def run(results: Results, threads: int) -> None:
    config = results.config
    assert config.reference
    sets = list(dict.fromkeys([config.reference, *config.calibrate_on]))
    examples = [
        example
        for dataset in (*sets, *results.plan.copies)
        for _, clips in shard_examples(results, dataset)
        for clip in clips
        for example in clip
    ]
    print(
        f"Fitting the cues on {sum(e.seconds for e in examples) / 60:.0f} minutes of audio",
        flush=True,
    )
    cues, scores = fit(examples)

    # These scores come from fits that left each example's speaker out.
    deciding = config.calibrate_on or [config.reference]
    used = np.array([example.dataset in deciding for example in examples]) & np.isfinite(scores)
    spoof = np.array([example.spoof for example in examples])
    genuine, fake = scores[used & ~spoof], scores[used & spoof]
    if config.false_alarm_rate or not len(fake):
        threshold = threshold_for(config.false_alarm_rate or FALSE_ALARM_RATE)
    else:
        threshold = metrics.eer_threshold(genuine, fake)
    checkpoints = {name: results.checkpoint(name) for name in config.encoders}
    Detector(
        encoders={
            n: encoder_use(results, n, layers(c.family, c.depth)) for n, c in checkpoints.items()
        },
        model=Extended(cues=cues),
        threshold=threshold,
        calibration=summary(sets, genuine, fake),
    ).save(results.detector_file("extended"))
