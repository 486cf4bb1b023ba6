"""The workflow's jobs: a module a rule, each with a `run(results, threads, *wildcards)`."""
