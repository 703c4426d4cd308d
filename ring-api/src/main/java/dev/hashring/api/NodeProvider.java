package dev.hashring.api;

/**
 * Opens {@link Node}s whose addresses have one scheme.
 *
 * <p>Implementations are thread-safe. To be discovered, an implementation must be registered as a
 * service of this type, and have a cheap public constructor without arguments.
 */
public interface NodeProvider {
  /** Returns the address scheme of this provider, such as {@code memory}. */
  String scheme();

  /**
   * Opens a node without waiting for its server, which may be down. For a server that several
   * processes share, returns a {@link FencedNode}.
   *
   * @param settings the ring file's {@code store} field
   * @throws SettingException if a setting is invalid, or, with the path {@code address}, if {@code
   *     address} is
   */
  Node open(String name, String address, Options settings);
}
