package dev.hashring.core.config;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.Rings;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.plugin.Plugins;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class SchemaTest {
  private Schema schema;

  @BeforeEach
  void readSchema() throws IOException {
    schema =
        SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7)
            .getSchema(Files.readString(Path.of("../docs/ring.schema.json")));
  }

  @Test
  void declaresSameFieldsAsReader() {
    assertEquals(Set.copyOf(RingFileReader.FIELDS), getPropertyNames("/properties"));
    assertEquals(
        Set.copyOf(RingFileReader.NODE_FIELDS),
        getPropertyNames("/properties/nodes/items/properties"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void defaultsMatchCircleDefaults(String circle) {
    RingBuilder<String> explicit =
        ConsistentHash.<String>builder().circle(circle).add("node-0", "").add("node-1", "");
    for (String option : Plugins.installed().circle(circle).options()) {
      JsonNode value =
          schema.getSchemaNode().at("/properties/options/properties/" + option + "/default");
      explicit.option(option, value.asString());
    }
    assertEquals(
        0, Plan.between(Rings.of(circle, Rings.createMembers(2)), explicit.build()).moved());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      true  | {'nodes': [{'name': 'a'}]}
      true  | {'$schema': 'x', 'hash': 'xxh3', 'circle': 'ring', 'options': {'points': 1}, 'hashTag': '{}', 'store': {'prefix': 'p'}, 'nodes': [{'name': 'a é', 'weight': 0.5, 'zone': 'z', 'address': 'memory:', 'down': false}]}
      true  | {'options': {'slots': 16}, 'nodes': [{'name': 'a'}]}
      false | {'options': {'slots': 15}, 'nodes': [{'name': 'a'}]}
      false | {'options': {'slots': 16777217}, 'nodes': [{'name': 'a'}]}
      false | {'circle': 'ring', 'options': {'points': 1.5}, 'nodes': [{'name': 'a'}]}
      false | {'options': {'slots': {'a': 16}}, 'nodes': ['a']}
      false | {'hashTag': '{', 'nodes': [{'name': 'a'}]}
      false | {'nodes': []}
      false | {'nodes': [{}]}
      false | {'nodes': [{'name': 'a '}]}
      true  | {'hash': '', 'circle': '', 'hashTag': '', 'nodes': [{'name': 'a', 'zone': '', 'address': '', 'passwordEnv': ''}]}
      true  | {'cache': {'prefix': '', 'ttlSeconds': 5, 'copies': 2}, 'nodes': ['a']}
      false | {'nodes': ['a ']}
      false | {'nodes': ['']}
      false | {'nodes': [true]}
      false | {'nodes': [{'name': 'a', 'zone': ' '}]}
      true  | {'hashOptions': {'seed': 18446744073709551615}, 'nodes': [{'name': 'a', 'weight': 0}]}
      false | {'hashOptions': {'seed': 18446744073709551616}, 'nodes': ['a']}
      false | {'nodes': [{'name': 'a', 'weight': -1}]}
      false | {'nodes': [{'name': 'a', 'port': 1}]}
      """)
  void agreesWithReaderOnValidity(boolean valid, String singleQuoted) {
    String json = singleQuoted.replace('\'', '"');
    assertEquals(valid, schema.validate(json, InputFormat.JSON).isEmpty());
    if (valid) {
      assertEquals(1, RingConfig.parse(json).ring().members().size());
    } else {
      assertThrows(RingFileException.class, () -> RingConfig.parse(json).ring());
    }
  }

  private Set<String> getPropertyNames(String pointer) {
    return Set.copyOf(schema.getSchemaNode().at(pointer).propertyNames());
  }
}
