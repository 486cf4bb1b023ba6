rule report:
    input:
        lambda _: launch.key("report"),
        [results.controls_file(dataset) for dataset in settings.datasets],
        [results.detector_file(detector) for detector in launch.detectors],
        [
            results.scores_file(dataset, detector, kind)
            for dataset in settings.datasets
            for detector in launch.detectors
            for kind in SCORE_FILES
        ],
        [
            results.ablation_file(dataset, encoder)
            for dataset in settings.datasets
            for encoder in settings.encoders
            if settings.ablated()
        ],
        rules.calibrate.input,
    output:
        results.report,
        [results.table(name, suffix) for name in TABLES for suffix in ("csv", "md", "tex")],
    log:
        results.log("report"),
    conda:
        "../../envs/analysis.yaml"
    localrule: True
    params:
        step=launch.command("report"),
    shell:
        "{params.step} {threads} 2>&1 | tee {log:q}"
