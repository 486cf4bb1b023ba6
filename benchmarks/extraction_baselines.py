"""What extraction is timed against: plain transformers, and the bare disk.

Long files are cut into plain 30 s pieces, so the baselines do not pay for overlapping windows.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile
import torch
import transformers

from trace_audio.store.chunks import ChunkWriter
from trace_audio.windows import RATE, WINDOW_SAMPLES


class Transformers:
    def __init__(self, folder: Path, device: str, dtype: torch.dtype) -> None:
        model = transformers.AutoModel.from_pretrained(folder, dtype=dtype)
        self.model = (model.encoder if model.config.model_type == "whisper" else model).to(device)
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
        self.device, self.dtype = device, dtype

    @torch.inference_mode()
    def one_at_a_time(self, clips) -> None:
        """The usual loop, which stores nothing."""
        for piece in _pieces(clips):
            inputs = self.extractor(_read(piece), sampling_rate=RATE, return_tensors="pt")
            x = inputs[self.extractor.model_input_names[0]].to(self.device, self.dtype)
            self.model(x, output_hidden_states=True).last_hidden_state[0, 0, 0].item()

    @torch.inference_mode()
    def sorted_batches(self, clips, out: Path, seconds: float, workers: int) -> None:
        """Length-sorted padded batches, decoded ahead by worker processes, to lag-1 chords."""
        batches = [[]]
        for piece in sorted(_pieces(clips), key=lambda piece: piece[2]):
            if batches[-1] and (len(batches[-1]) + 1) * piece[2] > seconds * RATE:
                batches.append([])
            batches[-1].append(piece)
        loader = torch.utils.data.DataLoader(
            batches, None, collate_fn=self._padded, num_workers=workers, pin_memory=True
        )
        with out.open("wb") as file:
            for values, mask in loader:
                states = self.model(
                    values.to(self.device, non_blocking=True).to(self.dtype),
                    attention_mask=mask.to(self.device, non_blocking=True),
                    output_hidden_states=True,
                ).hidden_states
                units = (torch.nn.functional.normalize(x.float(), dim=2) for x in states)
                chords = torch.stack([unit.diff(dim=1).norm(dim=2) for unit in units])
                np.save(file, chords.cpu().numpy())

    def _padded(self, pieces):
        waves = [_read(piece) for piece in pieces]
        inputs = self.extractor(
            waves, sampling_rate=RATE, padding=True, return_attention_mask=True, return_tensors="pt"
        )
        return inputs.input_values, inputs.attention_mask


def _pieces(clips):
    """(path, start, samples)"""
    return [
        (clip.path, start, min(clip.samples - start, WINDOW_SAMPLES))
        for clip in clips
        for start in range(0, clip.samples, WINDOW_SAMPLES)
    ]


def _read(piece):
    return soundfile.read(piece[0], piece[2], piece[1], dtype="float32")[0]


def write_bytes(folder: Path, size: int, streams: int) -> None:
    """Write `size` random bytes as a few large files, and wait until they are on the disk."""
    block = np.random.default_rng(0).bytes(2**23)

    def write(stream):
        with (folder / f"{stream}.bin").open("wb") as file:
            for left in range(size // streams, 0, -len(block)):
                file.write(block[:left])
            file.flush()
            os.fsync(file.fileno())

    with ThreadPoolExecutor(streams) as pool:
        list(pool.map(write, range(streams)))


class ZarrWriter:
    """`ChunkWriter`'s job done by Zarr: whole chunks of every layer at once, then flushed."""

    def __init__(self, group, folder):
        self.folder, self.maker, self.group, self.arrays = (
            folder,
            ChunkWriter(group, folder),
            group,
            {},
        )

    def create(self, name, shape, dtype, axis, most):
        self.maker.create(name, shape, dtype, axis, most)
        array = self.group[name].with_config({"write_empty_chunks": True})
        self.arrays[name] = SimpleNamespace(array=array, axis=axis, done=0, waiting=[])

    def append(self, name, values):
        own = self.arrays[name]
        own.waiting.append(values)
        count = sum(piece.shape[own.axis] for piece in own.waiting)
        if own.done + count < own.array.shape[own.axis]:
            count -= count % own.array.chunks[own.axis]
        if count:
            ready, rest = np.split(np.concatenate(own.waiting, own.axis), [count], own.axis)
            own.array[(slice(None),) * own.axis + (slice(own.done, own.done + count),)] = ready
            own.done, own.waiting = own.done + count, [rest]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        def flush(file):
            with file.open("rb") as stream:
                os.fsync(stream.fileno())

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(flush, filter(Path.is_file, self.folder.rglob("*"))))
