package dev.hashring.core.config;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.SettingException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** The content of a JSON file. Parses leniently, and reports errors by line and column. */
final class JsonSource {
  static final int MAX_STRING_LENGTH = 4096;

  /** The limit within an option's object. It fits a list of all 16,384 Redis Cluster slots. */
  private static final int MAX_OBJECT_VALUE_LENGTH = 1 << 17;

  static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(MAX_OBJECT_VALUE_LENGTH)
                  .maxNameLength(MAX_STRING_LENGTH)
                  .build())
          .build();

  private final String name;
  private final byte[] bytes;

  JsonSource(String name, byte[] bytes) {
    this.name = name;
    this.bytes = bytes;
  }

  String getName() {
    return name;
  }

  byte[] getBytes() {
    return bytes;
  }

  /**
   * Applies {@code reader} to a new parser. A {@link SettingException} from it is reported at its
   * setting path or, if that is empty, at the current token.
   */
  <T> T read(Function<JsonParser, T> reader) {
    TokenStreamLocation location = null;
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), bytes)) {
      try {
        return reader.apply(parser);
      } catch (SettingException e) {
        throw e.setting().isEmpty()
            ? createError(parser.currentTokenLocation(), e.getMessage(), e)
            : createErrorAt(e.setting(), e);
      } catch (JacksonException e) {
        location = requireNonNullElse(e.getLocation(), parser.currentLocation());
        throw e;
      }
    } catch (JacksonException e) {
      // Omits the cause and the token that it quotes, because the token may be a password.
      String reason =
          e.getOriginalMessage()
              .replaceFirst("(?s)Unrecognized token '.*", "a string must be in double quotes")
              .replaceFirst(
                  "(?s)(: enable |\\s*\\(start marker| \\(for \\w+ starting at|, from `).*", "");
      throw createError(location, "not valid JSON: " + reason, null);
    }
  }

  /**
   * Creates an error located at {@code settingPath}, such as {@code nodes[2].weight}, or at the
   * longest prefix of that path that the file contains.
   */
  RingFileException createErrorAt(String settingPath, RuntimeException cause) {
    String targetPointer = ("/" + settingPath + "/").replaceAll("[.\\[]", "/").replace("]", "");
    TokenStreamLocation location = null;
    int matchedLength = 1;
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), bytes)) {
      while (matchedLength < targetPointer.length() && parser.nextToken() != null) {
        String pointer = parser.streamReadContext().pathAsPointer() + "/";
        if (pointer.length() > matchedLength
            && targetPointer.regionMatches(true, 0, pointer, 0, pointer.length())) {
          matchedLength = pointer.length();
          location = parser.currentTokenLocation();
        }
      }
    } catch (JacksonException laterError) {
      // Ignored: cause is the earlier error, and is the one to report.
    }
    return createError(location, cause.getMessage(), cause);
  }

  private RingFileException createError(
      @Nullable TokenStreamLocation location, @Nullable String message, @Nullable Throwable cause) {
    String formattedLocation =
        location == null || location.getLineNr() < 1
            ? name
            : name + ":" + location.getLineNr() + ":" + Math.max(1, location.getColumnNr());
    return new RingFileException(formattedLocation, String.valueOf(message), cause);
  }
}
