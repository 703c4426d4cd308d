package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Casts a server's replies to their expected types. */
final class RedisReplies {
  private RedisReplies() {}

  static List<?> asList(@Nullable Object reply) {
    return (List<?>) requireNonNull(reply);
  }

  static long asLong(@Nullable Object reply) {
    return (Long) requireNonNull(reply);
  }

  /** Decodes {@code reply} as UTF-8. A null reply gives the empty string. */
  static String asString(@Nullable Object reply) {
    return reply == null ? "" : new String((byte[]) reply, UTF_8);
  }
}
