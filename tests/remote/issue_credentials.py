"""Writes user.creds, and prints the settings of a NATS server that accepts it."""
import base64
import binascii
import json
import os
import subprocess
from pathlib import Path


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def nkey(raw):
    return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")


def base64url(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Key:
    def __init__(self, kind):
        seed = os.urandom(32)
        self.file = kind + ".der"
        Path(self.file).write_bytes(bytes.fromhex("302e020100300506032b657004220420") + seed)
        letter = (ord(kind[0].upper()) - ord("A")) << 3
        self.public = nkey(bytes([letter]) + openssl("pkey", "-inform", "DER", "-in", self.file, "-pubout", "-outform", "DER")[-32:])
        self.seed = nkey(bytes([(18 << 3) | (letter >> 5), (letter & 31) << 3]) + seed)

    def vouch_for(self, other, kind, **claims):
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"},
                 {"iss": self.public, "sub": other.public, "nats": {"type": kind, "version": 2, **claims}}]
        text = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        Path("text").write_text(text)
        return text + "." + base64url(openssl("pkeyutl", "-sign", "-rawin", "-keyform", "DER", "-inkey", self.file, "-in", "text"))


operator, account, system, user = Key("operator"), Key("account"), Key("admin"), Key("user")
unlimited = {"subs": -1, "data": -1, "payload": -1}
limits = {**unlimited, "conn": -1, "disk_storage": -1, "streams": -1, "consumer": -1}
Path("user.creds").write_text(
    f"-----BEGIN NATS USER JWT-----\n{account.vouch_for(user, 'user', **unlimited)}\n------END NATS USER JWT------\n\n"
    f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n")
print(f"operator: {operator.vouch_for(operator, 'operator')}\nsystem_account: {system.public}\nresolver: MEMORY")
print(f"resolver_preload: {{\n{account.public}: {operator.vouch_for(account, 'account', limits=limits)}")
print(f"{system.public}: {operator.vouch_for(system, 'account')}\n}}")
