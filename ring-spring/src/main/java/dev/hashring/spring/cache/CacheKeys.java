package dev.hashring.spring.cache;

import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes keys as strings that are the same in every JVM for equal keys, and differ for keys that
 * differ in type or content. A string is quoted, and any other object is its type followed by its
 * components, as in {@code users:.List('ada',.Long('7'))}. A leading dot abbreviates a package.
 */
final class CacheKeys {
  /** These limits also end the traversal of a cyclic key. */
  private static final int MAX_DEPTH = 32;

  private static final int MAX_LENGTH = 1 << 20;

  private static final ClassValue<KeyFormat> FORMATS =
      new ClassValue<>() {
        @Override
        protected KeyFormat computeValue(Class<?> type) {
          return KeyFormat.of(type);
        }
      };

  private CacheKeys() {}

  /** Returns the prefix of a cache's keys, which no key of another cache begins with. */
  static String encodePrefix(String cacheName) {
    return appendEscaped(cacheName, ':', new StringBuilder()).append(':').toString();
  }

  /**
   * Returns {@code prefix} followed by the encoding of {@code key}.
   *
   * @throws IllegalArgumentException if {@code key} is too large or cyclic, or its equality cannot
   *     be derived from its state
   */
  static String encodeKey(String prefix, Object key) {
    return appendKey(key, new StringBuilder(64).append(prefix), 0).toString();
  }

  private static StringBuilder appendKey(@Nullable Object key, StringBuilder output, int depth) {
    if (key == null) {
      return output.append("null");
    } else if (key instanceof String string) {
      return appendEscaped(string, '\'', output.append('\'')).append('\'');
    } else if (depth > MAX_DEPTH || output.length() > MAX_LENGTH) {
      throw KeyFormat.createRejection(
          key.getClass(), "is part of a key that is too large or cyclic");
    }
    KeyFormat format = FORMATS.get(key.getClass());
    List<?> components = format.getComponents().apply(key);
    output.append(format.name()).append('(');
    if (format.isOrdered()) {
      for (int i = 0; i < components.size(); i++) {
        appendKey(components.get(i), i == 0 ? output : output.append(','), depth + 1);
      }
    } else {
      output.append(
          components.stream()
              .map(component -> appendKey(component, new StringBuilder(), depth + 1).toString())
              .sorted()
              .collect(joining(",")));
    }
    return output.append(')');
  }

  /** Also escapes surrogates, because the cache rejects unpaired ones. */
  private static StringBuilder appendEscaped(String string, char delimiter, StringBuilder output) {
    for (int i = 0; i < string.length(); i++) {
      char c = string.charAt(i);
      if (c == delimiter || c == '\\' || Character.isSurrogate(c)) {
        output.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        output.append(c);
      }
    }
    return output;
  }
}
