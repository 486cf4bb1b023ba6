"""Install the checkout at its pinned versions: python tools/install.py auto|cpu|cuda [dev]

On Linux, PyTorch's default build brings 5 GB of CUDA libraries. `auto` takes the CPU build instead
if there is no NVIDIA GPU and that build can be had, and keeps a build that is already installed.
"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PINS = Path("constraints.txt").read_text()


def pip(*words: str, quiet: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", *words]
    if not sys.dont_write_bytecode:  # Python then compiles only the modules that are used
        command.append("--no-compile")
    return not subprocess.run(command, stderr=subprocess.DEVNULL if quiet else None).returncode


def cpu_build(name: str, version: str) -> bool:
    wanted = f"{name}=={version}+cpu"
    return pip("--no-deps", "--retries", "1", "--index-url", CPU_INDEX, wanted, quiet=True)


def pinned(name: str) -> str:
    return re.findall(rf"^{name}==(.+)", PINS, re.MULTILINE)[0]


def wants_cpu(build: str) -> bool:
    installed = [found.version.endswith("+cpu") for found in distributions(name="torch")]
    if build == "cuda" and any(installed):  # it would satisfy the pin
        subprocess.run([sys.executable, "-m", "pip", "uninstall", "--yes", "torch", "torchaudio"])
    if build != "auto" or installed:
        return build == "cpu" or (build == "auto" and any(installed))
    return not (shutil.which("nvidia-smi") or any(Path("/dev").glob("nvidia[0-9]*")))


def main(build: str, *extras: str) -> None:
    if build not in ("auto", "cpu", "cuda"):
        sys.exit(f"TORCH must be auto, cpu or cuda, not {build}")
    pins, version = PINS, None
    if sys.platform == "linux" and wants_cpu(build):
        # A mirror may lack the pinned release. The oldest that is supported is tested too.
        (oldest,) = re.findall(r'"torch>=([\d.]+)"', Path("pyproject.toml").read_text())
        version = next((v for v in (pinned("torch"), oldest) if cpu_build("torch", v)), None)
        if version:
            pins = pins.replace(f"\ntorch=={pinned('torch')}", f"\ntorch=={version}")
        elif build == "cpu":
            sys.exit(f"PyTorch's CPU build could not be had from {CPU_INDEX}")
        else:
            print("PyTorch's CPU build could not be had, so the larger default is installed.")
    # The default torchaudio cannot load beside the CPU build.
    if "dev" in extras and not version:
        extras += ("torchaudio",)
    elif "dev" in extras and not cpu_build("torchaudio", pinned("torchaudio")):
        print("torchaudio's CPU build could not be had, so its tests will be skipped.")
    constraints = Path(sys.prefix, "constraints.txt")
    constraints.write_text(pins)
    target = f".[{','.join(extras)}]" if extras else "."
    sys.exit(not pip("--constraint", str(constraints), "--editable", target))


if __name__ == "__main__":
    main(*sys.argv[1:])
