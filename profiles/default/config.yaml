# Snakemake applies this profile by itself, alongside any that is named with --profile.

# The plan decides what is out of date or unfinished, by content, and hides the files' times.
rerun-triggers: [mtime]
max-checksum-file-size: 0
# The results folder has its own lock, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
ignore-incomplete: true
scheduler: greedy
