package dev.hashring.core.config;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Parses a ring file in one streaming pass, so that limits apply before memory is allocated. */
final class RingFileReader {
  static final List<String> FIELDS =
      List.of(
          "$schema",
          "hash",
          "hashOptions",
          "circle",
          "options",
          "hashTag",
          "nodes",
          "store",
          "cache");
  static final List<String> NODE_FIELDS =
      List.of("name", "weight", "zone", "address", "down", "passwordEnv");

  private static final int MAX_FIELDS_PER_OBJECT = 100;

  final List<Member> members = new ArrayList<>();
  Optional<String> hash = Optional.empty();
  Optional<String> circle = Optional.empty();
  Optional<String> hashTag = Optional.empty();
  Options hashOptions = new Options("hashOptions", Map.of());
  Options options = new Options("options", Map.of());
  Options store = new Options("store", Map.of());
  Options cache = new Options("cache", Map.of());

  /** The connection settings of each node that overrides the shared ones, by node name. */
  final Map<String, Options> nodeSettings = new HashMap<>();

  private final JsonParser parser;

  RingFileReader(JsonParser parser) {
    this.parser = parser;
    parser.nextToken();
    readObject(
        "a ring file",
        FIELDS,
        field -> {
          switch (field) {
            case "hash" -> hash = emptyToAbsent(readString(field).strip());
            case "circle" -> circle = emptyToAbsent(readString(field).strip());
            case "hashTag" -> hashTag = emptyToAbsent(readString(field));
            case "hashOptions" -> hashOptions = readOptions(field, this::readPluginOption);
            case "options" -> options = readOptions(field, this::readPluginOption);
            case "store" -> store = readOptions(field, this::readString);
            case "cache" -> cache = readOptions(field, this::readString);
            case "nodes" -> readNodes();
            default -> readString(field);
          }
        });
    if (parser.nextToken() != null) {
      throw createTokenError("unexpected content after the ring's closing brace");
    }
    if (members.isEmpty()) {
      throw new SettingException(
          "nodes", "\"nodes\" must list at least one node, such as {\"name\": \"a\"}");
    }
  }

  private void readNodes() {
    if (parser.currentToken() != JsonToken.START_ARRAY) {
      throw createTokenError("\"nodes\" must be a JSON array in square brackets");
    }
    Set<String> names = new HashSet<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (members.size() == ConsistentHash.MAX_MEMBERS) {
        throw createTokenError("a ring has at most " + ConsistentHash.MAX_MEMBERS + " nodes");
      }
      String path = "nodes[" + members.size() + "]";
      Map<String, String> fields = readNode();
      Member member = createMember(path, fields);
      if (!names.add(member.name())) {
        throw new SettingException(
            path + ".name", "the name \"" + member.name() + "\" is used twice");
      }
      members.add(member);
      emptyToAbsent(fields.get("passwordEnv"))
          .map(variable -> new Options(path, Map.of("passwordEnv", variable)))
          .ifPresent(settings -> nodeSettings.put(member.name(), settings));
    }
  }

  /** Returns a node's fields. A node written as a string or a number has only a name. */
  private Map<String, String> readNode() {
    Map<String, String> fields = new HashMap<>();
    if (parser.hasToken(JsonToken.VALUE_STRING) || parser.currentToken().isNumeric()) {
      fields.put("name", readString("name"));
    } else {
      readObject(
          "a node that is not a plain name",
          NODE_FIELDS,
          field -> fields.put(field, readString(field)));
    }
    for (String field : List.of("name", "zone")) {
      fields.computeIfPresent(
          field, (key, value) -> Normalizer.normalize(value, Normalizer.Form.NFC));
    }
    return fields;
  }

  private static Member createMember(String path, Map<String, String> fields) {
    String name = fields.get("name");
    if (name == null) {
      throw new SettingException(path, "this node has no \"name\"");
    }
    boolean down = new Options(path, fields).flag("down", false);
    try {
      return new Member(
          name,
          parseWeight(name, fields.getOrDefault("weight", "1").strip()),
          emptyToAbsent(fields.get("zone")).orElse(null),
          emptyToAbsent(fields.get("address")).orElse(null),
          down);
    } catch (SettingException e) {
      throw new SettingException(path + "." + e.setting(), String.valueOf(e.getMessage()));
    }
  }

  private static double parseWeight(String name, String value) {
    try {
      BigDecimal weight = new BigDecimal(value);
      if (weight.signum() == 0 || weight.doubleValue() != 0) {
        return weight.doubleValue();
      }
    } catch (NumberFormatException e) {
      // Rejected below, as is a nonzero weight that underflows to 0.
    }
    throw new SettingException(
        "weight",
        "the weight of \""
            + name
            + "\" must be a positive finite number, such as 2 or 0.5, or 0, not \""
            + value
            + "\"");
  }

  private Options readOptions(String section, Function<String, Object> valueReader) {
    Map<String, Object> values = new HashMap<>();
    readObject("\"" + section + "\"", List.of(), name -> values.put(name, valueReader.apply(name)));
    return new Options(section, values);
  }

  /** Reads a single value or an object, whose keys are normalized as node names are. */
  private Object readPluginOption(String name) {
    if (!parser.currentToken().isStructStart()) {
      return readString(name);
    }
    if (parser.hasToken(JsonToken.START_ARRAY)) {
      throw createTokenError("\"" + name + "\" must be a single value or an object, not an array");
    }
    Map<String, @Nullable String> entries = new HashMap<>();
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      String key = Normalizer.normalize(parser.currentName(), Normalizer.Form.NFC);
      if (entries.containsKey(key)) {
        throw createTokenError("the field \"" + key + "\" is given twice");
      }
      if (entries.size() == ConsistentHash.MAX_MEMBERS) {
        throw createTokenError(
            "\"" + name + "\" has at most " + ConsistentHash.MAX_MEMBERS + " fields");
      }
      entries.put(key, parser.nextToken() == JsonToken.VALUE_NULL ? null : readScalar(key));
    }
    return entries;
  }

  /**
   * Calls {@code readValue} with the name of each non-null field, as spelled in {@code
   * knownFields}. If {@code knownFields} is empty, any name is accepted.
   */
  private void readObject(
      String description, List<String> knownFields, Consumer<String> readValue) {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      throw createTokenError(description + " must be a JSON object in braces");
    }
    Set<String> seenFields = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      String field =
          knownFields.isEmpty()
              ? parser.currentName()
              : findCanonicalName(parser.currentName(), knownFields);
      if (!seenFields.add(field)) {
        throw createTokenError("the field \"" + field + "\" is given twice");
      }
      if (seenFields.size() > MAX_FIELDS_PER_OBJECT) {
        throw createTokenError(description + " has at most " + MAX_FIELDS_PER_OBJECT + " fields");
      }
      if (parser.nextToken() != JsonToken.VALUE_NULL) {
        readValue.accept(field);
      } else if (field.equals("weight")) {
        throw createTokenError("a weight must be a number, not null");
      }
    }
  }

  private static String findCanonicalName(String name, List<String> knownFields) {
    for (String field : knownFields) {
      if (field.equalsIgnoreCase(name)) {
        return field;
      }
    }
    throw SettingException.unknown("", "field", name, knownFields);
  }

  private String readString(String field) {
    String value = readScalar(field);
    if (value.length() > JsonSource.MAX_STRING_LENGTH) {
      throw createTokenError(
          "\"" + field + "\" has at most " + JsonSource.MAX_STRING_LENGTH + " characters");
    }
    return value;
  }

  private String readScalar(String field) {
    if (parser.currentToken().isStructStart()) {
      throw createTokenError("\"" + field + "\" must be a single value, not an array or an object");
    }
    return parser.getString();
  }

  /** Templates render a missing value as an empty string. */
  private static Optional<String> emptyToAbsent(@Nullable String value) {
    return Optional.ofNullable(value).filter(string -> !string.isEmpty());
  }

  private static SettingException createTokenError(String message) {
    return new SettingException("", message);
  }
}
