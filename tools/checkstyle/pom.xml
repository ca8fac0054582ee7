<?xml version="1.0" encoding="UTF-8"?>
<!-- Runs Checkstyle, with rules.xml, over the Spark jar and the Java programs of the tests and benchmarks. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tarn</groupId>
  <artifactId>checkstyle</artifactId>
  <version>0</version>
  <build>
    <directory>../../build/checkstyle</directory>
    <plugins>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>${project.basedir}/rules.xml</configLocation>
          <inputEncoding>UTF-8</inputEncoding>
          <sourceDirectories>
            <sourceDirectory>${project.basedir}/../../tests/interop/java</sourceDirectory>
            <sourceDirectory>${project.basedir}/../../bench/java</sourceDirectory>
            <sourceDirectory>${project.basedir}/../../engines/spark/src/main/java</sourceDirectory>
          </sourceDirectories>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>10.21.4</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
