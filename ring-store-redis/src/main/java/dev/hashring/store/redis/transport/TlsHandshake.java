package dev.hashring.store.redis.transport;

import java.io.IOException;
import java.net.Socket;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** Starts TLS with the JVM's trust store and key store, and verifies the server's host name. */
final class TlsHandshake {
  /** The type of a DNS name among a certificate's subject alternative names. */
  private static final Integer DNS_NAME = 2;

  private TlsHandshake() {}

  /** Performs the handshake on the connected {@code plainSocket}, and returns the TLS socket. */
  static Socket wrapSocket(Socket plainSocket, String host, int port) throws IOException {
    SSLSocketFactory factory = (SSLSocketFactory) SSLSocketFactory.getDefault();
    SSLSocket socket = (SSLSocket) factory.createSocket(plainSocket, host, port, false);
    // The JDK rejects host names with an underscore, which container names often have.
    boolean jdkVerifiesHost = !host.contains("_");
    if (jdkVerifiesHost) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
    }
    socket.startHandshake();
    if (!jdkVerifiesHost
        && !matchesHost((X509Certificate) socket.getSession().getPeerCertificates()[0], host)) {
      throw new SSLHandshakeException("no subject alternative DNS name matches " + host);
    }
    return socket;
  }

  private static boolean matchesHost(X509Certificate certificate, String host) throws IOException {
    Collection<List<?>> names;
    try {
      names = certificate.getSubjectAlternativeNames();
    } catch (CertificateParsingException e) {
      throw new SSLHandshakeException("cannot parse the server's certificate: " + e.getMessage());
    }
    String wildcard = host.replaceFirst("^[^.]+\\.(?=.+\\.)", "*.");
    return names != null
        && names.stream()
            .filter(name -> DNS_NAME.equals(name.get(0)))
            .map(name -> name.get(1).toString())
            .anyMatch(name -> name.equalsIgnoreCase(host) || name.equalsIgnoreCase(wildcard));
  }
}
