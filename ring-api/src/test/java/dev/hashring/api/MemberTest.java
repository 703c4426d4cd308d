package dev.hashring.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemberTest {
  private static final Member MEMBER = Member.named("a");

  @ParameterizedTest
  @ValueSource(strings = {"", " a", "a\u00A0", "\uFEFFa", "a\tb", "a\uD800", "e\u0301"})
  void rejectsInvalidNameAndZone(String value) {
    assertEquals("name", assertThrows(SettingException.class, () -> Member.named(value)).setting());
    assertEquals(
        "zone", assertThrows(SettingException.class, () -> MEMBER.withZone(value)).setting());
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1, 1e-101, 1e101, Double.NaN, Double.POSITIVE_INFINITY})
  void rejectsWeightOutOfRange(double weight) {
    assertEquals(
        "weight", assertThrows(SettingException.class, () -> MEMBER.withWeight(weight)).setting());
  }

  @Test
  void normalizesNegativeZeroWeight() {
    assertEquals(MEMBER.withWeight(0), MEMBER.withWeight(-0.0));
  }

  @Test
  void fairSharesExcludeDownAndZeroWeightMembers() {
    List<Member> members =
        List.of(MEMBER, MEMBER.withWeight(3), MEMBER.withDown(true), MEMBER.withWeight(0));
    assertArrayEquals(new double[] {0.25, 0.75, 0, 0}, Member.fairShares(members));
  }

  @Test
  void sortsNamesInUtf8Order() {
    // In UTF-16 order, U+10000 would sort before U+FF21.
    List<String> expected = List.of("a", "ab", "b", "\uFF21", "\uD800\uDC00");
    Stream<Member> members = Stream.of(4, 3, 2, 1, 0).map(i -> Member.named(expected.get(i)));
    assertEquals(expected, members.sorted(Member.BY_NAME).map(Member::name).toList());
  }

  @Test
  void toStringOmitsAddress() {
    assertEquals("a", MEMBER.withAddress("redis://user:password@localhost").toString());
  }
}
