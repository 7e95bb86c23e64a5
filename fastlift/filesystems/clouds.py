"""Each cloud's settings, resolved once by its own SDK.

obstore lists and writes while Polars reads. Both are built on Rust's `object_store` and get the same settings
from here, so they reach the same server as the same user.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastlift.errors import FastliftError, import_extra
from fastlift.text import first_line, quoted

_POLARS_NAMES = {"access_key_id": "aws_access_key_id", "secret_access_key": "aws_secret_access_key"}


@dataclass(frozen=True)
class Settings:
    options: dict[str, str]
    credentials: Callable[[], dict[str, Any]] | None = None  # as obstore takes them; they may expire

    @property
    def allows_http(self) -> bool:
        return any(value.startswith("http://") for value in self.options.values())

    def for_polars(self) -> dict[str, Any]:
        options = self.options | ({"allow_http": "true"} if self.allows_http else {})
        return {"storage_options": options, "credential_provider": self.credentials and self._polars_credentials}

    def _polars_credentials(self) -> tuple[dict[str, str], int | None]:
        assert self.credentials
        found = dict(self.credentials())
        expiry = found.pop("expires_at")
        names = _POLARS_NAMES | {"token": "aws_session_token" if "access_key_id" in found else "bearer_token"}
        return {names[name]: value for name, value in found.items() if value}, expiry and int(expiry.timestamp())


def s3_settings(bucket: str) -> Settings:
    boto3 = import_extra("boto3", "s3", "s3://")
    from botocore.exceptions import BotoCoreError, ClientError
    from obstore.auth.boto3 import Boto3CredentialProvider

    try:
        session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
        if session.get_credentials() is None:
            raise FastliftError("No AWS credentials were found. Set AWS_PROFILE or the AWS_* keys, or attach a role")
        client = session.client("s3")
        options = {"region": client.meta.region_name}
        if not client.meta.endpoint_url.endswith(".amazonaws.com"):
            # object_store reads the second name from the environment, and prefers it.
            options |= dict.fromkeys(("endpoint", "aws_endpoint_url_s3"), client.meta.endpoint_url)
        else:
            try:
                answer = client.head_bucket(Bucket=bucket)
            except ClientError as refusal:  # it still names the region
                answer = refusal.response
            options["region"] = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", options["region"])
    except BotoCoreError as error:
        raise FastliftError(f"Cannot use the AWS settings: {first_line(error)}") from None
    provider = Boto3CredentialProvider(session)
    return Settings(options, lambda: dict(provider()))


def gcs_settings() -> Settings:
    if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
        # Without a key, a write would ask Google's metadata server for a token, even under `skip_signature`.
        key = {"disable_oauth": True, **dict.fromkeys(("client_email", "private_key", "private_key_id"), "")}
        url = emulator if "://" in emulator else f"http://{emulator}"
        return Settings({"base_url": url, "service_account_key": json.dumps(key)})
    google = import_extra("google.auth", "gcs", "gs://")
    from obstore.auth.google import GoogleCredentialProvider

    try:
        credentials, _ = google.default(scopes=["https://www.googleapis.com/auth/devstorage.read_write"])
    except google.exceptions.GoogleAuthError as error:
        raise FastliftError(f"Cannot use the Google Cloud settings: {first_line(error)}") from None
    provider = GoogleCredentialProvider(credentials)
    return Settings({}, lambda: dict(provider()))


def azure_settings(container: str, account: str | None) -> Settings:
    if not (account := account or os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")):
        raise FastliftError(f"Set AZURE_STORAGE_ACCOUNT_NAME to the account that holds {quoted(container)}")
    names = {"endpoint": "ENDPOINT", "account_key": "ACCOUNT_KEY", "sas_key": "SAS_TOKEN"}
    given = {name: value for name, end in names.items() if (value := os.environ.get(f"AZURE_STORAGE_{end}"))}
    options = {"account_name": account, **given}
    if given.keys() - {"endpoint"}:
        return Settings(options)
    import_extra("azure.identity", "azure", "az://")
    from obstore.auth.azure import AzureCredentialProvider

    provider = AzureCredentialProvider()
    return Settings(options, lambda: dict(provider()))
