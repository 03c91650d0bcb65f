"""What the Kafka source and the Kafka sink share."""

from collections.abc import Mapping
from typing import Any

from hubbub.errors import HubbubError, UsageError
from hubbub.settings.section import secret
from hubbub.sources.network.errors import NetworkError
from hubbub.sources.secrets import remember


def library() -> Any:
    try:
        import confluent_kafka
    except ImportError:
        raise HubbubError('Kafka needs an extra. Install it with: pip install ".[kafka]"') from None
    return confluent_kafka


def require_no_secrets(options: Mapping[str, Any]) -> None:
    for name in options:
        if name.endswith(("password", "secret", "key.pem", "passphrase")):
            raise UsageError(f"The Kafka option {name} would store a secret. Name its variable in password_env.")


def open_client(
    kind: str, brokers: str, options: Mapping[str, Any], password_env: str, fixed: Mapping[str, Any]
) -> Any:
    """A Consumer or a Producer. The user's options cannot undo the `fixed` ones, on which the guarantees rest."""
    kafka = library()
    require_no_secrets(options)
    config = {"client.id": "hubbub", "log_level": 0, "bootstrap.servers": brokers, **options, **fixed}
    if password_env:
        config["sasl.password"] = remember(secret(password_env))
    try:
        return getattr(kafka, kind)(config)
    except kafka.KafkaException as error:
        raise UsageError(f"Kafka's options are wrong: {error.args[0].str()}") from None


def kafka_error(brokers: str, fault: Any) -> NetworkError:
    return NetworkError(
        f"Kafka at {brokers}: {fault.str().rstrip('.')}.",
        "Check the brokers, the topic and the login; hubbub keeps trying.",
    )
