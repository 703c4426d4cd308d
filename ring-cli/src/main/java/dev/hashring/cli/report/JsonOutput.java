package dev.hashring.cli.report;

import dev.hashring.cli.io.StandardOutput;
import java.util.Collection;
import java.util.OptionalLong;
import java.util.function.Consumer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Writes JSON with Jackson's streaming generator, which starts much faster than its mapper. */
public final class JsonOutput {
  private JsonOutput() {}

  /** Prints one JSON object on a single line. */
  public static void printObject(StandardOutput out, Consumer<JsonGenerator> writeProperties) {
    try (JsonGenerator json = new JsonFactory().createGenerator(ObjectWriteContext.empty(), out)) {
      writeProperties.accept(json.writeStartObject());
      json.writeEndObject();
    }
    out.write('\n');
  }

  /** Writes the array property {@code name}, with one object for each of {@code items}. */
  public static <E> void writeObjectArray(
      JsonGenerator json, String name, Iterable<E> items, Consumer<E> writeProperties) {
    json.writeArrayPropertyStart(name);
    for (E item : items) {
      json.writeStartObject();
      writeProperties.accept(item);
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  public static void writeStringArray(JsonGenerator json, String name, Collection<String> strings) {
    json.writeName(name).writeArray(strings.toArray(String[]::new), 0, strings.size());
  }

  /** Writes the property {@code name}, which is null if {@code number} is empty. */
  public static void writeOptionalNumber(JsonGenerator json, String name, OptionalLong number) {
    json.writeName(name);
    number.ifPresentOrElse(json::writeNumber, json::writeNull);
  }
}
