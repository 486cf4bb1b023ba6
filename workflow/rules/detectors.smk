for method in settings.entries().values():

    rule:
        name:
            f"calibrate_{method.name}"
        input:
            lambda _, method=method: launch.fit_inputs(method),
        output:
            [results.detector_file(n) for n in sorted({method.name, *method.detectors(settings.encoders)})],
            [results.variants_file()] if method.has_ablations else [],
        log:
            results.log(f"calibrate_{method.name}"),
        conda:
            "../../envs/analysis.yaml"
        threads: method.threads
        resources:
            mem_mb=launch.memory(method),
            runtime=launch.runtime(method),
        params:
            step=launch.command("calibrate"),
            method=method.name,
        shell:
            "{params.step} {threads} {params.method:q} 2>&1 | tee {log:q}"


rule calibrate:
    """Fit every method, and score nothing."""
    input:
        [results.detector_file(name) for name in settings.entries()],


rule score:
    input:
        lambda w: launch.key("score", w.dataset, w.detector),
        lambda w: launch.stores([w.dataset], launch.detector_encoders(w.detector)),
        results.detector_file("{detector}"),
    output:
        [results.scores_file("{dataset}", "{detector}", kind) for kind in SCORE_FILES],
    log:
        results.log("score", "{dataset}", "{detector}"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        mem_mb=launch.memory("score"),
        runtime=launch.runtime("score"),
    params:
        step=launch.command("score"),
    shell:
        "{params.step} {threads} {wildcards.dataset:q} {wildcards.detector:q} 2>&1 | tee {log:q}"


rule ablate:
    input:
        lambda w: launch.key("ablate", w.dataset),
        lambda w: launch.audio(w.dataset),
        results.statistics_file("{dataset}", "{encoder}"),
        results.variants_file(),
    output:
        results.ablation_file("{dataset}", "{encoder}"),
    log:
        results.log("ablate", "{dataset}", "{encoder}"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        mem_mb=launch.memory("ablate"),
        runtime=launch.runtime("ablate"),
    params:
        step=launch.command("ablate"),
    shell:
        "{params.step} {threads} {wildcards.dataset:q} {wildcards.encoder:q} 2>&1 | tee {log:q}"
