package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.INFO;

import dev.hashring.store.redis.transport.RedisCommand;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A reply to INFO. A proxy may omit any field.
 *
 * @param content the reply's lines, each of the form {@code field:value}
 */
record ServerInfo(String content) {
  private static final Pattern CALL_COUNT = Pattern.compile("\ncmdstat_([^:]+):calls=(\\d+)");
  private static final Pattern KEY_COUNT = Pattern.compile("\ndb\\d+:keys=(\\d+)");

  /** Returns the command that reads {@code sections}, or the default ones if none is given. */
  static RedisCommand createCommand(String... sections) {
    RedisCommand command = RedisCommand.of(INFO);
    Stream.of(sections).forEach(command::add);
    return command;
  }

  static ServerInfo parse(@Nullable Object reply) {
    return new ServerInfo(RedisReplies.asString(reply));
  }

  /** Returns a field's value, or the empty string if it is absent. */
  String getString(String field) {
    int start = content.indexOf("\n" + field + ":");
    return start < 0
        ? ""
        : content.substring(start + field.length() + 2, content.indexOf('\r', start));
  }

  /** Returns a field's value, or 0 if it is absent. */
  long getLong(String field) {
    String value = getString(field);
    return value.isEmpty() ? 0 : Long.parseLong(value);
  }

  boolean isSet(String flag) {
    return getString(flag).equals("1");
  }

  /** Returns a count of the keyspace section, such as {@code keys}, or 0 if it is absent. */
  long getKeyspaceCount(int database, String name) {
    return Stream.of(getString("db" + database).split(","))
        .filter(count -> count.startsWith(name + "="))
        .mapToLong(count -> Long.parseLong(count.substring(name.length() + 1)))
        .sum();
  }

  /** Returns the number of keys in all databases. */
  long getTotalKeyCount() {
    return KEY_COUNT
        .matcher(content)
        .results()
        .mapToLong(key -> Long.parseLong(key.group(1)))
        .sum();
  }

  /** Returns the commandstats section's call counts, by names such as {@code config|set}. */
  Map<String, Long> getCallCounts() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (Matcher line = CALL_COUNT.matcher(content); line.find(); ) {
      counts.put(line.group(1), Long.parseLong(line.group(2)));
    }
    return counts;
  }
}
