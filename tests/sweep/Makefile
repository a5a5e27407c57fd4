# Builds the witnesses and the pages into the current folder. start.py names the targets.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
FLAGS := -shared -fPIC -Wall -Werror -Wno-deprecated-declarations
MODULES := node_modules/.package-lock.json
BUNDLE := NODE_PATH=$(CURDIR)/node_modules node_modules/.bin/esbuild --bundle --log-level=error

gtk3.so: $(HERE)witnesses/gtk.c
	$(CC) $(FLAGS) -o $@ $< $$(pkg-config --cflags --libs gtk+-3.0)

gtk4.so: $(HERE)witnesses/gtk.c
	$(CC) $(FLAGS) -o $@ $< $$(pkg-config --cflags --libs gtk4 x11)

qt%.so: $(HERE)witnesses/qt.cpp
	$(CXX) $(FLAGS) -std=c++17 -o $@ $< $$(pkg-config --cflags --libs Qt$*Widgets)

swing.jar: $(HERE)witnesses/Witness.java
	javac -Xlint:all -Werror -d swing $<
	echo 'Premain-Class: Witness' >swing.manifest
	jar --create --file $@ --manifest swing.manifest -C swing .

$(MODULES): $(HERE)pages/package.json $(HERE)pages/package-lock.json
	cp $^ .
	npm ci --silent --ignore-scripts

thunderbird.js: $(HERE)witnesses/thunderbird.js $(HERE)witnesses/dom.js $(MODULES)
	$(BUNDLE) $< --outfile=$@

%/page.js: $(wildcard $(HERE)pages/*) $(HERE)witnesses/dom.js $(MODULES)
	$(BUNDLE) $(wildcard $(HERE)pages/$*.js*) --minify --jsx=automatic --format=esm --outfile=$@
	cp $(HERE)pages/index.html $*
