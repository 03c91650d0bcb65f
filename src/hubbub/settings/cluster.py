from pydantic import Field

from hubbub.settings.section import Section


class ClusterSettings(Section):
    address: str = Field(
        default="", description="A Dask scheduler, such as `tls://HOST:8786`. Empty: analyse on this machine."
    )
    tls_ca_file: str = Field(default="", description="The certificate authority, for a `tls://` address.")
    tls_cert: str = Field(default="", description="This client's certificate.")
    tls_key: str = Field(default="", description="This client's private key file.")
    task_seconds: float = Field(default=120, gt=0, description="A task that runs longer goes to another worker.")
    patience_seconds: float = Field(default=600, gt=0, description="How long to wait with no scheduler or no worker.")
