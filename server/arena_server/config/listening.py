"""Where a server listens, and under which certificate."""

import re
import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from arena_proto.errors import InputError


@dataclass(frozen=True)
class Endpoint:
    hostname: str
    port: int

    @classmethod
    def parse(cls, text: str, flag: str) -> "Endpoint":
        parts = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):(\d{1,5})", text.strip())
        if not parts or int(parts[3]) >= 2**16:
            raise InputError(f'{flag} takes HOST:PORT, as in 0.0.0.0:50051, not "{text}"')
        return cls(parts[1] or parts[2], int(parts[3]))

    @property
    def local(self) -> bool:
        return self.hostname in ("localhost", "::1") or self.hostname.startswith("127.")

    def __str__(self) -> str:
        hostname = f"[{self.hostname}]" if ":" in self.hostname else self.hostname
        return f"{hostname}:{self.port}"


@dataclass(frozen=True)
class Tls:
    """A certificate chain and its key, as PEM files. They serve gRPC and the web page alike."""

    certificate: Path
    key: Path

    @classmethod
    def of(cls, certificate: Path | None, key: Path | None) -> "Tls | None":
        if not (certificate or key):
            return None
        if not (certificate and key):
            raise InputError("--tls-cert and --tls-key go together")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as error:
            raise InputError(
                f"{certificate} and {key} must be a certificate and its key, in PEM and with no "
                f"passphrase: {error.strerror}"
            ) from None
        return cls(certificate, key)

    def credentials(self) -> grpc.ServerCredentials:
        return grpc.ssl_server_credentials([(self.key.read_bytes(), self.certificate.read_bytes())])
