rule report:
    input:
        launch.inputs("report"),
    output:
        launch.outputs("report"),
    log:
        launch.log("report"),
    conda:
        "../../envs/analysis.yaml"
    localrule: True
    params:
        step=launch.command("report"),
    shell:
        logged("{params.step} {threads}")
