package dev.hashring.spring.cache;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** Applies a {@link CacheSerializer} for one cache, and reports its failures. Thread-safe. */
final class CachedValueCodec {
  private static final System.Logger LOGGER =
      System.getLogger(CachedValueCodec.class.getPackageName());

  private final CacheNamespace namespace;
  private final CacheSerializer serializer;
  private final AtomicBoolean hasLoggedUnreadableEntry = new AtomicBoolean();
  private final Set<String> loggedRejections = ConcurrentHashMap.newKeySet();

  CachedValueCodec(CacheNamespace namespace, CacheSerializer serializer) {
    this.namespace = namespace;
    this.serializer = serializer;
  }

  /**
   * Returns null for a value that cannot be cached exactly, and logs each reason once.
   *
   * @throws IllegalArgumentException if the serializer fails for another reason
   */
  byte @Nullable [] encode(@Nullable Object value) {
    try {
      return serializer.serialize(value);
    } catch (UncacheableValueException e) {
      if (loggedRejections.add(e.getMessage())) {
        LOGGER.log(
            Level.WARNING,
            "the cache \"" + namespace.name + "\" does not store a value: " + e.getMessage(),
            e.getCause());
      }
      return null;
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(
          "the cache \"" + namespace.name + "\" cannot serialize the value: " + e.getMessage(), e);
    }
  }

  /** Returns null if {@code bytes} is null, unreadable, or no value of {@code returnType}. */
  @Nullable ValueWrapper decode(byte @Nullable [] bytes, @Nullable ReturnType returnType) {
    if (bytes == null) {
      return null;
    }
    try {
      Object value = serializer.deserialize(bytes);
      if (returnType != null) {
        returnType.checkValue(value);
      }
      return new SimpleValueWrapper(value);
    } catch (Exception | LinkageError e) {
      namespace.metrics.unreadableEntries.increment();
      LOGGER.log(
          hasLoggedUnreadableEntry.getAndSet(true) ? Level.DEBUG : Level.WARNING,
          () ->
              "an entry of the cache \""
                  + namespace.name
                  + "\" cannot be read, and is a miss: "
                  + e);
      return null;
    }
  }
}
