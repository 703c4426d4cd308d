import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import japicmp.model.JApiParameter;
import java.io.File;
import java.util.stream.Collectors;

/**
 * Prints one line for each binary or source incompatibility that japicmp finds between two jars of
 * ring-api. Accepting such a line hides no other change, whereas japicmp's own exclusions hide
 * every change to a type or member.
 */
final class ApiBreakPrinter {
  private ApiBreakPrinter() {}

  /** Takes the paths of the baseline jar and the current jar. */
  public static void main(String[] args) {
    var options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options
        .getFilters()
        .getExcludes()
        .add(new JavadocLikePackageFilter("dev.hashring.api.internal", false));
    var baseline = new JApiCmpArchive(new File(args[0]), "baseline");
    var current = new JApiCmpArchive(new File(args[1]), "current");
    for (JApiClass type : new JarArchiveComparator(options).compare(baseline, current)) {
      String name = type.getFullyQualifiedName();
      printBreaks(name, type);
      printBreaks(name, type.getSuperclass());
      type.getInterfaces().forEach(i -> printBreaks(name + ":" + i.getFullyQualifiedName(), i));
      type.getFields().forEach(field -> printBreaks(name + "#" + field.getName(), field));
      type.getConstructors().forEach(c -> printBehaviorBreaks(name + "#<init>", c));
      type.getMethods().forEach(m -> printBehaviorBreaks(name + "#" + m.getName(), m));
    }
  }

  private static void printBehaviorBreaks(String name, JApiBehavior behavior) {
    String signature =
        behavior.getParameters().stream()
            .map(JApiParameter::getType)
            .collect(Collectors.joining(",", name + "(", ")"));
    printBreaks(signature, behavior);
    behavior.getParameters().forEach(parameter -> printBreaks(signature, parameter));
    if (behavior instanceof JApiMethod method) {
      printBreaks(signature, method.getReturnType());
    }
  }

  private static void printBreaks(String name, JApiCompatibility element) {
    element.getCompatibilityChanges().stream()
        .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
        .forEach(change -> System.out.println(name + " " + change.getType()));
  }
}
