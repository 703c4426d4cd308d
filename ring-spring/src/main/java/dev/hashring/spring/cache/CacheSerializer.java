package dev.hashring.spring.cache;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Converts cached values to bytes and back. A bean of this type replaces {@link
 * BinaryCacheSerializer}. Implementations must be thread-safe.
 */
public interface CacheSerializer {
  /**
   * Serializes {@code value}, which is null if a cached method returned null. If this throws, the
   * key's old value is removed and the caller gets the exception.
   */
  byte[] serialize(@Nullable Object value) throws IOException;

  /**
   * Deserializes {@code bytes}, which anyone with access to the servers may have written. If this
   * throws, the entry is a miss.
   */
  @Nullable Object deserialize(byte[] bytes) throws IOException;
}
