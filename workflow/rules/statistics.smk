rule statistics:
    input:
        launch.inputs("statistics", "{dataset}", "{encoder}"),
    output:
        launch.outputs("statistics", "{dataset}", "{encoder}"),
    log:
        launch.log("statistics", "{dataset}", "{encoder}"),
    conda:
        "../../envs/analysis.yaml"
    threads: lambda w: min(1 + int(launch.minutes(w.dataset) / 1200), 4)
    resources:
        mem_mb=launch.memory("statistics"),
        runtime=launch.runtime("statistics"),
    params:
        step=launch.command("statistics"),
    shell:
        logged("{params.step} {threads} {wildcards.dataset:q} {wildcards.encoder:q}")


rule controls:
    input:
        launch.inputs("controls", "{dataset}"),
    output:
        launch.outputs("controls", "{dataset}"),
    log:
        launch.log("controls", "{dataset}"),
    conda:
        "../../envs/analysis.yaml"
    resources:
        mem_mb=launch.memory("controls"),
        runtime=launch.runtime("controls"),
    params:
        step=launch.command("controls"),
    shell:
        logged("{params.step} {threads} {wildcards.dataset:q}")
