package dev.hashring.core.config;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.core.Placement;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;

/**
 * Serializes a ring as a single-line ring file. Stores persist and compare this string, so its
 * format must never change.
 */
final class RingFileWriter {
  private RingFileWriter() {}

  static String toJson(Placement placement, List<Member> members) {
    StringWriter output = new StringWriter();
    try (JsonGenerator json = JsonSource.JSON.createGenerator(ObjectWriteContext.empty(), output)) {
      json.writeStartObject();
      json.writeStringProperty("hash", placement.hash().name());
      Options hashOptions = placement.hashOptions();
      if (!hashOptions.asMap().isEmpty()) {
        writeOptions(json, "hashOptions", hashOptions);
      }
      json.writeStringProperty("circle", placement.circle());
      writeOptions(json, "options", placement.options());
      writeIfPresent(json, "hashTag", placement.hashTag());
      json.writeArrayPropertyStart("nodes");
      for (Member member : members) {
        json.writeStartObject();
        json.writeStringProperty("name", member.name());
        json.writeNumberProperty("weight", member.weight());
        writeIfPresent(json, "zone", member.zone());
        writeIfPresent(json, "address", member.address());
        if (member.down()) {
          json.writeBooleanProperty("down", true);
        }
        json.writeEndObject();
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    return output.toString();
  }

  private static void writeOptions(JsonGenerator json, String field, Options options) {
    json.writeObjectPropertyStart(field);
    for (Map.Entry<String, ?> option : options.asNestedMap().entrySet()) {
      if (option.getValue() instanceof String string) {
        json.writeStringProperty(option.getKey(), string);
      } else {
        json.writeObjectPropertyStart(option.getKey());
        options.getObject(option.getKey()).orElseThrow().forEach(json::writeStringProperty);
        json.writeEndObject();
      }
    }
    json.writeEndObject();
  }

  private static void writeIfPresent(JsonGenerator json, String field, @Nullable String value) {
    if (value != null) {
      json.writeStringProperty(field, value);
    }
  }
}
