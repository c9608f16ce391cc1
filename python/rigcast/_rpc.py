"""Calls `rigcast.v1.Rigcast`. The messages come from the daemon's reflection service, so there are no stubs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClassesForFiles
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from ._errors import DaemonUnavailableError, RigcastError

SERVICE = "rigcast.v1.Rigcast"
SECONDS_TO_DESCRIBE = 60

# A daemon that has started again refuses the old token.
GONE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.CANCELLED)


class Connection:
    def __init__(self, address: str, token: str) -> None:
        self.closed = False
        options = [
            # The daemon is on this machine, whatever `http_proxy` says.
            ("grpc.enable_http_proxy", 0),
            # A daemon comes back on its old port, where a shared connection would still be backing off.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        self._channel = grpc.insecure_channel(address, options=options)
        self._metadata = (("authorization", f"Bearer {token}"),)
        described = grpc.intercept_channel(self._channel, _Authorise(self._metadata))
        try:
            with _translated():
                self._pool = DescriptorPool(ProtoReflectionDescriptorDatabase(described))
                service = self._pool.FindServiceByName(SERVICE)
                self._methods = service.methods_by_name
                # Older releases of protobuf crash on a message whose class has been collected.
                files = [file.name for file in (service.file, *service.file.dependencies)]
                self._classes = GetMessageClassesForFiles(files, self._pool)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.closed = True
        self._channel.close()

    def call(self, name: str, timeout: float | None = None, **request: object) -> Any:
        with _translated():
            return self._invoke(self._channel.unary_unary, name, timeout, request)

    def stream(self, name: str, timeout: float | None = None, **request: object) -> Iterator[Any]:
        responses = self._invoke(self._channel.unary_stream, name, timeout, request)
        try:
            with _translated():
                yield from responses
        finally:
            responses.cancel()

    def _invoke(self, kind: Callable[..., Any], name: str, timeout: float | None, request: dict[str, object]) -> Any:
        if self.closed:
            raise DaemonUnavailableError("this connection is closed")
        method = self._methods[name]
        asked, answered = self._classes[method.input_type.full_name], self._classes[method.output_type.full_name]
        send = kind(f"/{SERVICE}/{name}", asked.SerializeToString, answered.FromString)
        return send(asked(**request), timeout=timeout, metadata=self._metadata)


class _Authorise(grpc.StreamStreamClientInterceptor):
    """Reflection needs the token too, and its client takes no metadata."""

    def __init__(self, metadata: tuple[tuple[str, str], ...]) -> None:
        self._metadata = metadata

    def intercept_stream_stream(self, continuation: Any, client_call_details: Any, request_iterator: Any) -> Any:
        details = grpc.ClientCallDetails()
        details.method, details.metadata = client_call_details.method, self._metadata
        details.timeout = SECONDS_TO_DESCRIBE
        return continuation(details, request_iterator)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            raise TimeoutError("the daemon did not finish in the time given") from error
        if error.code() in GONE:
            raise DaemonUnavailableError("the daemon has stopped; connect again") from error
        raise RigcastError(error.details() or error.code().name) from error
