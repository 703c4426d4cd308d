package dev.hashring.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.servers.LocalRedis;
import java.nio.ByteBuffer;

/** Inspects the cache's entries on a Redis. */
public final class RedisEntries {
  private static final byte ENTRY_KEY_SUFFIX = (byte) 0xFD;

  private RedisEntries() {}

  /** Returns a negative number if {@code key}, which includes the prefix, has no TTL or entry. */
  public static long readTtlSeconds(LocalRedis server, String key) {
    byte[] bytes = key.getBytes(UTF_8);
    byte[] entryKey =
        ByteBuffer.allocate(bytes.length + 1).put(bytes).put(ENTRY_KEY_SUFFIX).array();
    return server.call(jedis -> jedis.ttl(entryKey));
  }
}
