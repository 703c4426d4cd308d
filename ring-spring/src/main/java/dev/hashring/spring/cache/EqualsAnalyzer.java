package dev.hashring.spring.cache;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads the bytecode of a class's {@code equals}, and of the class's methods that it calls, to
 * determine whether it is a plain comparison of fields.
 */
final class EqualsAnalyzer extends MethodVisitor {
  /** The calls that the {@code equals} of IDEs, Lombok, Kotlin and AutoValue makes. */
  private static final Pattern COMPARISONS =
      Pattern.compile(
          ".*\\.getClass|java/util/(Objects|Arrays)\\.(equals|deepEquals)"
              + "|kotlin/jvm/internal/Intrinsics\\.areEqual|com/google/common/base/Objects\\.equal"
              + "|org/springframework/util/ObjectUtils\\.nullSafeEquals"
              + "|java/lang/(Boolean|Character|Byte|Short|Integer|Long|Float|Double)"
              + "\\.(compare|valueOf|[a-z]+Value|\\w+Bits)"
              + "|java/lang/Class\\.(isInstance|cast)|java/util/Optional\\.ofNullable"
              + "|java/util/(Collections\\.unmodifiable\\w+|(List|Set|Map)\\.copyOf)|\\[.*\\.clone"
              + "|org/apache/commons/lang3?/builder/EqualsBuilder\\.(<init>|append|appendSuper|isEquals)");

  private final Class<?> type;
  private final Map<String, Class<?>> supertypesByName = new HashMap<>();
  private final Set<Method> visitedMethods = new HashSet<>();
  private final Set<Field> comparedFields = new HashSet<>();
  private boolean comparesClasses;
  private boolean comparesFloatsByOperator;
  private @Nullable String obstacle;

  /** Analyzes {@code equals}, which is the method that instances of {@code type} have. */
  EqualsAnalyzer(Class<?> type, Method equals) {
    super(SpringAsmInfo.ASM_VERSION);
    this.type = type;
    FieldLayout.listUserClasses(type)
        .forEach(owner -> supertypesByName.put(Type.getInternalName(owner), owner));
    analyze(equals);
    if (equals.getDeclaringClass() != type && !comparesClasses) {
      obstacle = "inherits an equals that may accept instances of other classes";
    }
  }

  /** Returns why equality cannot be derived from the compared fields, or null if it can. */
  @Nullable String findObstacle() {
    return obstacle;
  }

  boolean compares(Field field) {
    return comparedFields.contains(field);
  }

  /** Returns whether {@code equals} uses {@code ==} on floats, for which 0.0 equals -0.0. */
  boolean comparesFloatsByOperator() {
    return comparesFloatsByOperator;
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    Class<?> ownerClass = supertypesByName.get(owner);
    if (opcode == Opcodes.GETFIELD && ownerClass != null) {
      comparedFields.add(ReflectionUtils.findField(ownerClass, name));
    } else if (opcode != Opcodes.GETSTATIC) {
      obstacle = "has an equals that uses " + owner.replace('/', '.') + "." + name;
    }
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    Class<?> ownerClass = supertypesByName.get(owner);
    boolean isVirtual = opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
    comparesClasses |= name.equals("getClass");
    if (isVirtual && name.equals("equals") && descriptor.equals("(Ljava/lang/Object;)Z")) {
      return; // The field's own class is analyzed when its value is encoded.
    }
    Method ownMethod =
        ownerClass == null ? null : findMethod(isVirtual ? type : ownerClass, name, descriptor);
    if (ownMethod != null) {
      analyze(ownMethod);
    } else if (!COMPARISONS.matcher(owner + "." + name).matches()) {
      obstacle = "has an equals that calls " + owner.replace('/', '.') + "." + name;
    }
  }

  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrap, Object... arguments) {
    if (bootstrap.getOwner().equals("java/lang/runtime/ObjectMethods") && name.equals("equals")) {
      comparedFields.addAll(FieldLayout.listFields(type)); // A record's implicit equals.
    } else {
      obstacle = "has an equals that uses a lambda or concatenates strings";
    }
  }

  @Override
  public void visitInsn(int opcode) {
    comparesFloatsByOperator |= opcode >= Opcodes.FCMPL && opcode <= Opcodes.DCMPG;
    boolean isBooleanOperator =
        opcode == Opcodes.IAND || opcode == Opcodes.IOR || opcode == Opcodes.IXOR;
    if (opcode >= Opcodes.IADD && opcode <= Opcodes.I2S && !isBooleanOperator) {
      obstacle = "has an equals that uses arithmetic";
    }
  }

  private static @Nullable Method findMethod(Class<?> start, String name, String descriptor) {
    return FieldLayout.listUserClasses(start).stream()
        .flatMap(owner -> Stream.of(owner.getDeclaredMethods()))
        .filter(
            method ->
                method.getName().equals(name)
                    && Type.getMethodDescriptor(method).equals(descriptor))
        .findFirst()
        .orElse(null);
  }

  private void analyze(Method method) {
    if (!visitedMethods.add(method)) {
      return;
    }
    Class<?> owner = method.getDeclaringClass();
    ClassVisitor methodFinder =
        new ClassVisitor(api) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            return name.equals(method.getName())
                    && descriptor.equals(Type.getMethodDescriptor(method))
                ? EqualsAnalyzer.this
                : null;
          }
        };
    try (InputStream classFile = owner.getResourceAsStream(ClassUtils.getClassFileName(owner))) {
      new ClassReader(classFile).accept(methodFinder, ClassReader.SKIP_DEBUG);
    } catch (IOException | IllegalArgumentException e) {
      if (type.isRecord() && Modifier.isFinal(method.getModifiers())) {
        comparedFields.addAll(FieldLayout.listFields(type)); // javac makes the implicit one final.
      } else {
        obstacle = "has an equals whose class file cannot be read";
      }
    }
  }
}
