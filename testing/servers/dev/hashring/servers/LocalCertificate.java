package dev.hashring.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A temporary self-signed certificate, used by both a local server and its clients. */
public final class LocalCertificate {
  private static final String PASSWORD = "temporary";
  private static final String ALIAS = "local";

  private final Path directory;
  private final Path keyStoreFile;
  private final KeyStore keyStore;

  /**
   * Creates a certificate for {@code hosts}, and writes its files to {@code directory}. The encoded
   * host names must total less than 128 bytes.
   */
  public LocalCertificate(Path directory, String... hosts)
      throws IOException, GeneralSecurityException {
    this.directory = directory;
    keyStoreFile = directory.resolve("keys.p12");
    // keytool rejects an underscore in a host name, so the names are passed DER-encoded.
    String encodedNames =
        Arrays.stream(hosts)
            .map(host -> encodeDer(0x82, HexFormat.of().formatHex(host.getBytes(UTF_8))))
            .collect(Collectors.joining());
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-alias", ALIAS, "-dname", "CN=local"));
    command.addAll(
        List.of("-ext", "2.5.29.17=" + encodeDer(0x30, encodedNames), "-storepass", PASSWORD));
    command.addAll(List.of("-keystore", keyStoreFile.toString()));
    int exitStatus = new ProcessBuilder(command).start().onExit().join().exitValue();
    if (exitStatus != 0) {
      throw new IOException("keytool exited with status " + exitStatus);
    }
    keyStore = KeyStore.getInstance(keyStoreFile.toFile(), PASSWORD.toCharArray());
    writePem("cert.pem", "CERTIFICATE", keyStore.getCertificate(ALIAS).getEncoded());
    writePem("key.pem", "PRIVATE KEY", keyStore.getKey(ALIAS, PASSWORD.toCharArray()).getEncoded());
  }

  /** Returns Redis options to serve TLS on {@code port} and require this client certificate. */
  public String[] buildRedisOptions(int port) {
    Path certificate = directory.resolve("cert.pem");
    return Stream.of(
            List.of("--tls-port", port),
            List.of("--tls-cert-file", certificate),
            List.of("--tls-ca-cert-file", certificate),
            List.of("--tls-key-file", directory.resolve("key.pem")))
        .flatMap(option -> option.stream().map(Object::toString))
        .toArray(String[]::new);
  }

  /** Returns JVM options to use this as {@code storeKind}: "trustStore" or "keyStore". */
  public List<String> buildJvmOptions(String storeKind) {
    String property = "-Djavax.net.ssl." + storeKind;
    return List.of(property + "=" + keyStoreFile, property + "Password=" + PASSWORD);
  }

  /** Returns an SSL context that both trusts and presents this certificate. */
  public SSLContext createSslContext() throws GeneralSecurityException {
    KeyManagerFactory keyManagers = KeyManagerFactory.getInstance("PKIX");
    keyManagers.init(keyStore, PASSWORD.toCharArray());
    TrustManagerFactory trustManagers = TrustManagerFactory.getInstance("PKIX");
    trustManagers.init(keyStore);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keyManagers.getKeyManagers(), trustManagers.getTrustManagers(), null);
    return context;
  }

  private static String encodeDer(int tag, String hex) {
    return "%02x%02x%s".formatted(tag, hex.length() / 2, hex);
  }

  private void writePem(String fileName, String label, byte[] encoded) throws IOException {
    String body = Base64.getMimeEncoder().encodeToString(encoded);
    Files.writeString(
        directory.resolve(fileName),
        String.join("\n", "-----BEGIN " + label + "-----", body, "-----END " + label + "-----\n"));
  }
}
