package dev.hashring.tests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

/**
 * Writes keys of every Redis type as a sharding client would, and reads them back without DUMP.
 * Keys are Latin-1 strings, with one character for each byte.
 */
final class MixedTypeKeys {
  static final List<String> KEYS =
      IntStream.range(0, 600)
          .mapToObj(i -> i == 0 ? "" : i % 7 == 0 ? "\u00ff\0\r\n" + i : i + ":user")
          .toList();

  private static final String WRITE_SCRIPT =
      """
      for i, key in ipairs(KEYS) do
        local value = 'of ' .. key
        local writes = {
          {'SET', key, value}, {'HSET', key, 'a', value, 'b', i}, {'RPUSH', key, value, i},
          {'SADD', key, value}, {'ZADD', key, i, value}, {'XADD', key, '1-1', 'a', value}}
        redis.call(unpack(writes[i % 6 + 1]))
        if i % 5 == 0 then redis.call('PEXPIREAT', key, 9000000000000 + i) end
      end
      """;

  private static final String READ_SCRIPT =
      """
      local entries = {}
      for _, key in ipairs(redis.call('KEYS', '*')) do
        local key_type = redis.call('TYPE', key).ok
        local reads = {
          string = {'GET', key}, hash = {'HMGET', key, 'a', 'b'}, list = {'LRANGE', key, 0, -1},
          set = {'SMEMBERS', key}, zset = {'ZRANGE', key, 0, -1, 'WITHSCORES'},
          stream = {'XRANGE', key, '-', '+'}}
        entries[#entries + 1] = key
        entries[#entries + 1] =
          cjson.encode({key_type, redis.call(unpack(reads[key_type])), redis.call('PEXPIRETIME', key)})
      end
      return entries
      """;

  private MixedTypeKeys() {}

  static byte[] toLatin1(String key) {
    return key.getBytes(ISO_8859_1);
  }

  /** Writes each of {@link #KEYS} to its owner, and returns the entries of all servers. */
  static Map<String, String> populateServers(Path ringFile) {
    ConsistentHash<Member> ring = AbstractRedisTest.readRing(ringFile);
    KEYS.stream()
        .collect(Collectors.groupingBy(key -> ring.locate(toLatin1(key)).address()))
        .forEach(
            (address, keys) -> {
              try (Jedis jedis = new Jedis(URI.create(address))) {
                jedis.eval(
                    toLatin1(WRITE_SCRIPT),
                    keys.stream().map(MixedTypeKeys::toLatin1).toList(),
                    List.of());
              }
            });
    Map<String, String> entries = new HashMap<>();
    RingConfig.read(ringFile)
        .members()
        .forEach(member -> entries.putAll(readEntries(member.address())));
    assertEquals(KEYS.size(), entries.size());
    return entries;
  }

  /** Maps each key on the server at {@code address} to its type, value and expiry, as JSON. */
  static Map<String, String> readEntries(String address) {
    try (Jedis jedis = new Jedis(URI.create(address))) {
      List<?> reply = (List<?>) jedis.eval(toLatin1(READ_SCRIPT));
      Map<String, String> entries = new HashMap<>();
      for (int i = 0; i < reply.size(); i += 2) {
        entries.put(
            new String((byte[]) reply.get(i), ISO_8859_1),
            new String((byte[]) reply.get(i + 1), ISO_8859_1));
      }
      return entries;
    }
  }

  /** Asserts that {@code servers} hold exactly {@code expected}, each key once and on its owner. */
  static void assertPlaced(Map<String, String> expected, Path ringFile, List<LocalRedis> servers) {
    ConsistentHash<Member> ring = AbstractRedisTest.readRing(ringFile);
    Map<String, String> actual = new HashMap<>();
    for (LocalRedis server : servers) {
      readEntries(server.address())
          .forEach(
              (key, value) -> {
                String ownerAddress = ring.locate(toLatin1(key)).address();
                assertEquals(server.port(), URI.create(ownerAddress).getPort(), key);
                assertNull(actual.put(key, value), key);
              });
    }
    assertEquals(expected, actual);
  }
}
