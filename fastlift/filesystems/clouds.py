"""Each cloud's settings, resolved once by its own SDK.

obstore lists and writes while Polars reads. Both are built on Rust's `object_store` and get the same settings
from here, so they reach the same server as the same user.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from fastlift.errors import FastliftError, import_extra
from fastlift.text import first_line, quoted

# What Polars calls the credentials that obstore calls by these names.
_POLARS_AWS_NAMES = {
    "access_key_id": "aws_access_key_id",
    "secret_access_key": "aws_secret_access_key",
    "token": "aws_session_token",
}
_POLARS_BEARER_NAMES = {"token": "bearer_token"}

# The environment variable that sets each of these options.
_AZURE_VARIABLES = {
    "endpoint": "AZURE_STORAGE_ENDPOINT",
    "account_key": "AZURE_STORAGE_ACCOUNT_KEY",
    "sas_key": "AZURE_STORAGE_SAS_TOKEN",
}


class ScanKeywords(TypedDict, total=False):
    """The keyword arguments with which a Polars reader reaches a bucket. A local file needs none."""

    storage_options: dict[str, str]
    credential_provider: Callable[[], tuple[dict[str, str], int | None]] | None


@dataclass(frozen=True)
class Settings:
    """Where a bucket's server is, and how to sign in to it."""

    options: dict[str, str]  # under the names that `object_store` gives them
    credentials: Callable[[], dict[str, Any]] | None = None  # returns them as obstore takes them; they may expire

    @property
    def allows_http(self) -> bool:
        """Unencrypted requests are allowed only if the user named a server by an http:// address."""
        return any(setting.startswith("http://") for setting in self.options.values())

    def scan_keywords(self) -> ScanKeywords:
        """Return these settings as Polars takes them."""
        storage_options = dict(self.options)
        if self.allows_http:
            storage_options["allow_http"] = "true"
        credential_provider = self._polars_credentials if self.credentials else None
        return ScanKeywords(storage_options=storage_options, credential_provider=credential_provider)

    def _polars_credentials(self) -> tuple[dict[str, str], int | None]:
        """Return the current credentials under Polars' names, and the Unix time at which they expire, if they do."""
        assert self.credentials
        credentials = dict(self.credentials())
        expires_at = credentials.pop("expires_at")
        expiry = int(expires_at.timestamp()) if expires_at else None
        polars_names = _POLARS_AWS_NAMES if "access_key_id" in credentials else _POLARS_BEARER_NAMES
        renamed = {polars_names[name]: secret for name, secret in credentials.items() if secret}
        return renamed, expiry


def s3_settings(bucket: str) -> Settings:
    """Find the region, the server and the credentials for an S3 bucket, as the AWS command line would."""
    boto3 = import_extra("boto3", "s3", "s3://")
    from botocore.exceptions import BotoCoreError
    from obstore.auth.boto3 import Boto3CredentialProvider

    try:
        session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
        if session.get_credentials() is None:
            raise FastliftError("No AWS credentials were found. Set AWS_PROFILE or the AWS_* keys, or attach a role")
        client = session.client("s3")
        endpoint = client.meta.endpoint_url
        if endpoint.endswith(".amazonaws.com"):
            options = {"region": _region_of(bucket, client)}
        else:
            # object_store reads `aws_endpoint_url_s3` from the environment, and prefers it to `endpoint`.
            options = {"region": client.meta.region_name, "endpoint": endpoint, "aws_endpoint_url_s3": endpoint}
    except BotoCoreError as error:
        raise FastliftError(f"Cannot use the AWS settings: {first_line(error)}") from None
    provider = Boto3CredentialProvider(session)
    return Settings(options, lambda: dict(provider()))


def _region_of(bucket: str, client: Any) -> str:
    """Ask AWS where a bucket is, which need not be in the user's default region."""
    from botocore.exceptions import ClientError

    try:
        response = client.head_bucket(Bucket=bucket)
    except ClientError as refusal:  # it still names the region
        response = refusal.response
    headers = response["ResponseMetadata"]["HTTPHeaders"]
    region: str = headers.get("x-amz-bucket-region", client.meta.region_name)
    return region


def gcs_settings() -> Settings:
    """Find Google's application default credentials, unless `STORAGE_EMULATOR_HOST` names an emulator."""
    if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
        return _gcs_emulator_settings(emulator)
    google = import_extra("google.auth", "gcs", "gs://")
    from obstore.auth.google import GoogleCredentialProvider

    try:
        credentials, _ = google.default(scopes=["https://www.googleapis.com/auth/devstorage.read_write"])
    except google.exceptions.GoogleAuthError as error:
        raise FastliftError(f"Cannot use the Google Cloud settings: {first_line(error)}") from None
    provider = GoogleCredentialProvider(credentials)
    return Settings({}, lambda: dict(provider()))


def _gcs_emulator_settings(host: str) -> Settings:
    # Without a key, a write would ask Google's metadata server for a token, even under `skip_signature`.
    blank_key = {"disable_oauth": True, "client_email": "", "private_key": "", "private_key_id": ""}
    url = host if "://" in host else f"http://{host}"
    return Settings({"base_url": url, "service_account_key": json.dumps(blank_key)})


def azure_settings(container: str, account: str | None) -> Settings:
    """Find the account of a container, and a key to it in the environment or else Azure's default credentials."""
    account = account or os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")
    if not account:
        raise FastliftError(f"Set AZURE_STORAGE_ACCOUNT_NAME to the account that holds {quoted(container)}")
    options = {"account_name": account}
    for option, variable in _AZURE_VARIABLES.items():
        if setting := os.environ.get(variable):
            options[option] = setting
    if "account_key" in options or "sas_key" in options:
        return Settings(options)
    import_extra("azure.identity", "azure", "az://")
    from obstore.auth.azure import AzureCredentialProvider

    provider = AzureCredentialProvider()
    return Settings(options, lambda: dict(provider()))
