package dev.hashring.store.memcached;

/**
 * A server's item size limit. The server would reject a larger item too, but sending it would delay
 * other threads' calls. Thread-safe.
 */
final class ItemSizeLimit {
  private final MemcachedInspector inspector;

  /** The limit that the server last reported; initially memcached's default. */
  private volatile long maxItemBytes = 1 << 20;

  ItemSizeLimit(MemcachedInspector inspector) {
    this.inspector = inspector;
  }

  /** Returns whether {@code item} is within the limit, which it rereads before rejecting one. */
  boolean allows(byte[] item) {
    if (item.length > maxItemBytes) {
      inspector.fetchMaxItemBytes().ifPresent(limit -> maxItemBytes = limit);
    }
    return item.length <= maxItemBytes;
  }
}
