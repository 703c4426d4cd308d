package dev.hashring.api;

import static java.util.stream.Collectors.joining;

import dev.hashring.api.internal.Utf8;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The value of an option that is an object: an immutable map, sorted by its keys' UTF-8 bytes. */
final class OptionObject extends AbstractMap<String, String> {
  private final SortedMap<String, String> entries;

  private OptionObject(SortedMap<String, String> entries) {
    this.entries = Collections.unmodifiableSortedMap(entries);
  }

  /**
   * Copies {@code map}, converting keys and values to strings, and skipping null values.
   *
   * @param errorFactory creates the exception for a reason
   */
  static OptionObject copyOf(Map<?, ?> map, Function<String, SettingException> errorFactory) {
    SortedMap<String, String> entries = new TreeMap<>(Utf8::compare);
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      String key = entry.getKey().toString();
      Object value = entry.getValue();
      if (value instanceof Map || value instanceof Collection) {
        throw errorFactory.apply("must have a single value for \"" + key + "\", not a collection");
      }
      if (value != null) {
        entries.put(key, value.toString());
      }
    }
    return new OptionObject(entries);
  }

  @Override
  public Set<Entry<String, String>> entrySet() {
    return entries.entrySet();
  }

  @Override
  public @Nullable String get(@Nullable Object key) {
    return key instanceof String ? entries.get(key) : null;
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return get(key) != null;
  }

  /** Returns compact JSON. Fingerprints include it, so the format must never change. */
  @Override
  public String toString() {
    return entries.entrySet().stream()
        .map(entry -> quoteString(entry.getKey()) + ":" + quoteString(entry.getValue()))
        .collect(joining(",", "{", "}"));
  }

  private static String quoteString(String string) {
    return '"' + string.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
