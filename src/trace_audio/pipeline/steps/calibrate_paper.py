"""Choose statistics, weights, layers and the encoder, reading the calibration sets alone."""

import pandas as pd

from trace_audio import metrics
from trace_audio.files import write_text
from trace_audio.methods.detector import Detector
from trace_audio.methods.paper.ablations import VARIANTS, choose, clip_scores, fit_variants
from trace_audio.methods.paper.method import Paper, fit_frames
from trace_audio.pipeline.steps.calibration import encoder_use, summary
from trace_audio.results import Results


def run(results: Results, threads: int) -> None:
    config, variants, ranked = results.config, {}, []
    manifest = pd.concat(map(results.manifest, config.calibrate_on))
    spoof = manifest["spoof"].to_numpy()
    for encoder in config.encoders:
        table, starts = results.statistics(config.calibrate_on, encoder)
        first_channels = {name: values[starts] for name, values in table.items()}
        variants[encoder] = fit_variants(first_channels, spoof, config.fusion)
        for name, (own, layer) in config.paper_detectors().items():
            if own != encoder:
                continue
            chosen = choose(variants[encoder], layer)
            chords = [
                clip[0]
                for dataset in config.calibrate_on
                for _, clips in results.layer_chords(dataset, encoder, chosen.layer)
                for clip in clips
            ]
            smoothing, frame_threshold = fit_frames(chords, manifest["spans"].tolist())
            scores = clip_scores(chosen, table, starts)
            detector = Detector(
                encoders={encoder: encoder_use(results, encoder, [chosen.layer])},
                model=Paper(
                    encoder=encoder,
                    layer=chosen.layer,
                    terms=chosen.terms,
                    windows=config.statistics.windows,
                    smoothing=smoothing,
                    frame_threshold=frame_threshold,
                ),
                threshold=metrics.eer_threshold(scores[~spoof], scores[spoof]),
                calibration=summary(config.calibrate_on, scores[~spoof], scores[spoof]),
            )
            detector.save(results.detector_file(name))
            ranked.append(((chosen.calibration_eer, -chosen.calibration_auc), detector))
    min(ranked, key=lambda pair: pair[0])[1].save(results.detector_file("paper"))
    write_text(results.variants_file(), VARIANTS.dump_json(variants).decode())
