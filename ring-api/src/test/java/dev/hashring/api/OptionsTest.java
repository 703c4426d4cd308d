package dev.hashring.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest {
  @ParameterizedTest
  @ValueSource(strings = {"160", " 160 ", "160.0", "1.6e2"})
  void parsesIntegerWithCaseInsensitiveName(String value) {
    assertEquals(160, createOptions("POINTS", value).integer("points", 1, 160, 160));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "11", "1.5", "ten", "", "1e999999999"})
  void rejectsInvalidIntegerWithPathAndValue(String value) {
    Options options = createOptions("points", value);
    SettingException error =
        assertThrows(SettingException.class, () -> options.integer("points", 1, 1, 10));
    assertEquals("store.points", error.setting());
    assertEquals(
        "the option \"points\" must be an integer from 1 to 10, not " + value, error.getMessage());
  }

  @Test
  void returnsDefaultsForAbsentOptions() {
    Options options = new Options("store", Map.of());
    assertEquals("default", options.text("a", "default"));
    assertEquals(7, options.integer("a", 7, 0, 10));
    assertEquals(7, options.bits64("a", 7));
    assertTrue(options.flag("a", true));
    assertNull(options.secret("a"));
  }

  @Test
  void parsesSignedAndUnsigned64BitValues() {
    assertEquals(-1, createOptions("seed", "-1").bits64("seed", 0));
    assertEquals(-1, createOptions("seed", "18446744073709551615").bits64("seed", 0));
    Options overflow = createOptions("seed", "18446744073709551616");
    assertThrows(SettingException.class, () -> overflow.bits64("seed", 0));
  }

  @Test
  void acceptsOnlyTrueAndFalseAsFlags() {
    assertFalse(createOptions("tls", "FALSE").flag("tls", true));
    assertThrows(SettingException.class, () -> createOptions("tls", "yes").flag("tls", true));
  }

  @Test
  void rejectsNamesThatDifferOnlyInCase() {
    assertThrows(SettingException.class, () -> new Options("store", Map.of("a", 1, "A", 2)));
  }

  @Test
  void overridesTakePrecedenceAndKeepTheirSection() {
    Options base = new Options("store", Map.of("a", 1, "b", 2));
    Options merged = base.overriddenBy(new Options("nodes[0]", Map.of("b", 3)));
    assertEquals(Map.of("a", "1", "b", "3"), merged.asMap());
    assertEquals(Map.of("a", "1", "b", "2"), base.asMap());
    assertEquals(Map.of("b", "3"), merged.without(List.of("A")).asMap());
    assertEquals("store.a", merged.refuse("a", "is invalid").setting());
    SettingException error =
        assertThrows(SettingException.class, () -> merged.requireOnly(List.of("A")));
    assertEquals("nodes[0].b", error.setting());
  }

  @Test
  void resolvesSecretWithoutExposingOptionValue() {
    Options options = createOptions("passwordEnv", "VARIABLE");
    assertEquals(
        "value", options.withVariables(Map.of("VARIABLE", "value")::get).secret("passwordEnv"));
    Options unset = options.withVariables(name -> null);
    SettingException error =
        assertThrows(SettingException.class, () -> unset.secret("passwordEnv"));
    assertFalse(error.getMessage().contains("VARIABLE"));
    assertEquals("store[passwordEnv]", options.toString());
  }

  @Test
  void objectHasCaseSensitiveKeysAndCanonicalString() {
    Options options = new Options("options", Map.of("ids", Map.of("b", 2, "a\"\\", 3, "B", "1")));
    assertEquals(Map.of("b", "2", "a\"\\", "3", "B", "1"), options.getObject("IDS").orElseThrow());
    assertEquals(Map.of("ids", "{\"B\":\"1\",\"a\\\"\\\\\":\"3\",\"b\":\"2\"}"), options.asMap());
    assertEquals(options, new Options("options", options.asNestedMap()));
    assertEquals(options, new Options("options", Map.of()).overriddenBy(options));
    assertTrue(options.getObject("absent").isEmpty());
  }

  @Test
  void rejectsValueOfWrongShape() {
    Options options = new Options("options", Map.of("object", Map.of(), "scalar", 1));
    assertThrows(SettingException.class, () -> options.getObject("scalar"));
    assertThrows(SettingException.class, () -> options.text("object", ""));
    assertThrows(SettingException.class, () -> options.flag("object", true));
    assertThrows(SettingException.class, () -> options.integer("object", 0, 0, 1));
    assertThrows(
        SettingException.class, () -> new Options("options", Map.of("a", Map.of("b", List.of()))));
  }

  private static Options createOptions(String name, String value) {
    return new Options("store", Map.of(name, value));
  }
}
