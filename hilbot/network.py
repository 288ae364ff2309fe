"""Why a connection failed, where the cause is a company's proxy or CA."""

import aiohttp


def network_advice(error: BaseException, proxy: str | None) -> str | None:
    """It never quotes `proxy`, which may hold a password."""
    if proxy and "://" not in proxy:
        return "The proxy's address has no scheme. Write HTTPS_PROXY as http://HOST:PORT."
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "it could not be verified")
        return (
            f"Its TLS certificate is not trusted: {why.rstrip('.')}. If your company has its own CA, "
            "set SSL_CERT_FILE to a PEM file that holds the CA's certificate."
        )
    if isinstance(error, aiohttp.ClientHttpProxyError):
        if error.status == 407:
            return "The proxy wants a login (HTTP 407). Write HTTPS_PROXY as http://USER:PASSWORD@HOST:PORT."
        return (
            f"The proxy answered HTTP {error.status}. Have it allow this host, or add the host to NO_PROXY."
        )
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "The proxy does not answer. Check HTTPS_PROXY."
    return None
