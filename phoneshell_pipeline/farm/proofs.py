"""The proofs that the host keeps for one phone. Each is valid for one iOS version, locale and probe file."""

from pathlib import Path

import pydantic

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.device import DeviceInfo
from phoneshell_pipeline.evidence.proofs import Proof, ProofStep
from phoneshell_pipeline.probes import Probe

_PROOFS = pydantic.TypeAdapter(dict[str, Proof])


class ProofFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "proofs.json"
        try:
            self._proofs = _PROOFS.validate_json(self._path.read_bytes())
        except (FileNotFoundError, pydantic.ValidationError):  # they can all be made again
            self._proofs = {}

    def standing(self, probe: Probe, info: DeviceInfo) -> Proof | None:
        """The stored proof, or None if one must be made. A failed proof is repeated, unless it left a row behind."""
        proof, wanted = self._proofs.get(probe.name), (probe.file_hash, info.ios_version, info.locale)
        if not proof or (proof.probe_hash, proof.ios_version, proof.locale) != wanted:
            return None
        return proof if not proof.failed or left_something(proof) else None

    def keep(self, proof: Proof) -> None:
        self._proofs[proof.probe] = proof
        with replacing(self._path) as file:
            file.write(_PROOFS.dump_json(self._proofs, indent=1))


def left_something(proof: Proof) -> bool:
    return proof.failed in (ProofStep.DELETE, ProofStep.RESTORE)
