package dev.hashring.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.config.RingConfig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangesTest {
  private static Changes compareRings(String before, String after) {
    return Changes.between(
        RingConfig.parse(before.replace('\'', '"')).ring(),
        RingConfig.parse(after.replace('\'', '"')).ring());
  }

  @Test
  void listsEveryDifferenceBetweenMembers() {
    Changes changes =
        compareRings(
            """
            {'nodes': [{'name': 'a'}, {'name': 'b', 'zone': 'east', 'down': true},
              {'name': 'c', 'address': 'redis://one:1'}, {'name': 'd'}, {'name': 'same'}]}""",
            """
            {'nodes': [{'name': 'same'}, {'name': 'a', 'weight': 2.5, 'down': true}, {'name': 'b'},
              {'name': 'c', 'address': 'redis://two:1'},
              {'name': 'e', 'weight': 2, 'zone': 'west', 'address': 'redis://three:1/2'}]}""");
    assertEquals(
        List.of(
            "e joins at redis://three:1/2 (weight 2, zone west)",
            "d leaves",
            "a changes weight from 1 to 2.5",
            "b changes zone from east to none",
            "c changes address from redis://one:1 to redis://two:1",
            "a goes down",
            "b comes up"),
        changes.lines());
    assertEquals(new Changes.Change(Changes.Kind.LEAVE, "d", "d leaves"), changes.list().get(1));
  }

  @Test
  void listsChangedSettings() {
    String nodes = "'nodes': [{'name': 'a'}]}";
    assertEquals(
        "the hash tag changes from none to {}; the circle changes from slots to ring",
        compareRings("{" + nodes, "{'circle': 'ring', 'hashTag': '{}', " + nodes).toString());
    assertEquals(
        "the options of the circle change from the defaults to {slots=1024}",
        compareRings("{" + nodes, "{'options': {'slots': 1024}, " + nodes).toString());
  }

  @Test
  void reportsChangedSeedButNotExplicitDefaults() {
    String defaults = "{'nodes': ['a']}";
    assertEquals(
        "the options of the hash change",
        compareRings(defaults, "{'hashOptions': {'seed': 7}, 'nodes': ['a']}").toString());
    assertTrue(
        compareRings(
                defaults,
                "{'hashOptions': {'seed': 0}, 'options': {'slots': 262144}, 'nodes': ['a']}")
            .isEmpty());
  }

  @Test
  void ignoresOrderThatDoesNotAffectPlacement() {
    assertTrue(
        compareRings(
                "{'nodes': [{'name': 'a'}, {'name': 'b'}]}",
                "{'nodes': [{'name': 'b'}, {'name': 'a'}]}")
            .isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "10.0.0.1:6379                     | 10.0.0.1:6379",
        "memory:                           | memory:",
        "rediss://[::1]:6380/2             | rediss://[::1]:6380/2",
        "redis-sentinel://a:1,b/2#shop     | redis-sentinel://a:1,b/2#shop",
        "redis-sentinel://secret@a,b#shop  | redis-sentinel://***@a,b#shop",
        "redis-sentinel://se,cr#et@a#shop  | ***",
        "redis://me:secret@host:1          | redis://***@host:1",
        "redis://secret@host               | redis://***@host",
        "redis://:se/c@r#et@host           | redis://***@host",
        "me:secret@tcp(host:3306)/db       | ***@tcp?***",
        "redis://me:sec?ret@host           | ***",
        "redis://host?password=sec@ret     | ***",
        "jdbc:mysql://host/db?pwd=secret   | jdbc:mysql://host/db?***",
        "host:6379,password=secret         | host:6379?***",
        "host=db password=secret           | host?***"
      })
  void redactsPasswordInAddress(String address, String expected) {
    ConsistentHash<String> ring = Rings.of("ring", List.of(Member.named("a")));
    assertEquals(
        List.of("a changes address from none to " + expected),
        Changes.between(ring, ring.with(Member.named("a").withAddress(address), "a")).lines());
  }

  @Test
  void reportsChangedPasswordWithoutRevealingIt() {
    assertEquals(
        "a changes the credentials or parameters in its address",
        compareRings(
                "{'nodes': [{'name': 'a', 'address': 'redis://:one@host'}]}",
                "{'nodes': [{'name': 'a', 'address': 'redis://:two@host'}]}")
            .toString());
  }
}
